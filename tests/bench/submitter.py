"""Submits a job every 20 ms until its input closes, and prints the seconds that each call took.

Its argument is the folder that holds the generated messages.
"""

import importlib
import json
import os
import secrets
import select
import sys
import time
from pathlib import Path

import grpc

sys.path.append(sys.argv[1])
messages = importlib.import_module("benchlane.v1.user_service_pb2")
access = json.loads(Path(os.environ["BENCHLANE_ACCESS"]).read_text())
channel = grpc.secure_channel(
    access["address"],
    grpc.ssl_channel_credentials(access["certificate"].encode()),
    [("grpc.ssl_target_name_override", "benchlane")],
)
grpc.channel_ready_future(channel).result()
submit = channel.unary_unary("/benchlane.v1.UserService/Submit")
job = {"files": [{"name": "job.yaml", "text": b"source: none\nrun: 'true'"}]}
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0.02)[0]:
    request = messages.SubmitRequest(request_id=secrets.token_hex(16), protocol=1, definition=job)
    start = time.perf_counter()
    submit(request.SerializeToString(), metadata=[("authorization", f"Bearer {access['token']}")])
    print(time.perf_counter() - start)
