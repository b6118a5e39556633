"""Agents that speak the real protocol, each on a TLS connection of its own, and run nothing."""

import asyncio
import hashlib
import importlib
import json
import random
import resource
import secrets
import subprocess
import sys

import grpc
from measure import TESTS

EMPTY_LOG = {"size": 0, "hash": hashlib.sha256().hexdigest(), "content": b""}


class SimulatedFleet:
    """Runs last `run_seconds` on average, and none ends before `begin`."""

    def __init__(self, box, agents, run_seconds):
        protos = sorted((TESTS.parent / "proto/benchlane/v1").glob("*.proto"))
        argv = ["protoc", "-I", TESTS.parent / "proto", f"--python_out={box.root}", *protos]
        subprocess.run(argv, check=True)
        sys.path.append(str(box.root))
        self.agent_api = importlib.import_module("benchlane.v1.agent_service_pb2")
        self.access = json.loads(box.agent_access.read_text())
        self.agents, self.run_seconds = agents, run_seconds
        self.placements = 0
        self.begun = asyncio.Event()
        self.tasks, self.channels = [], []

    async def __aenter__(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        for number in range(self.agents):
            await self.join(f"agent{number}")
        return self

    async def __aexit__(self, *_):
        failed = [task for task in self.tasks if task.done()]
        for task in self.tasks:
            task.cancel()
        for channel in self.channels:
            await channel.close()
        for task in failed:
            task.result()

    def begin(self):
        self.begun.set()

    async def placed(self, count):
        while self.placements < count:
            await asyncio.sleep(0.05)

    def connect(self):
        options = {"ssl_target_name_override": "benchlane", "use_local_subchannel_pool": 1}
        channel = grpc.aio.secure_channel(
            self.access["address"],
            grpc.ssl_channel_credentials(self.access["certificate"].encode()),
            [(f"grpc.{name}", value) for name, value in options.items()],
        )
        self.channels.append(channel)
        return channel

    async def join(self, name):
        channel, secret = self.connect(), secrets.token_hex(32)
        request = self.agent_api.EnrolRequest(
            protocol=1, agent_id=secrets.token_hex(16), secret=secret, name=name
        )
        reply = await call(channel, "AgentService/Enrol", self.access["token"], request)
        slot = {"id": name, "vendor": "cpu", "model": "simulated", "health": "ok"}
        report = self.agent_api.SyncRequest(
            protocol=1,
            database_id=self.agent_api.EnrolResponse.FromString(reply).database_id,
            boot_id=name,
            machine={"host": {"hostname": name}, "inventory": {"devices": [slot]}},
        )
        self.tasks.append(asyncio.create_task(self.serve(channel, secret, report)))

    async def serve(self, channel, secret, report):
        stream = channel.stream_stream("/benchlane.v1.AgentService/Sync")(metadata=bearer(secret))
        await stream.write(report.SerializeToString())
        done = None
        while message := await stream.read():
            for task in self.agent_api.SyncResponse.FromString(message).tasks:
                if task.token == done:
                    continue
                self.placements += 1
                del report.tasks[:]
                report.tasks.add(token=task.token)
                await stream.write(report.SerializeToString())
                await self.begun.wait()
                await asyncio.sleep(random.uniform(0, 2 * self.run_seconds))
                outcome = {"ending": "ENDING_EXITED", "exit_code": 0, "wall_ns": 10**9}
                finish = self.agent_api.FinishRequest(
                    token=task.token, outcome=outcome, outputs=[EMPTY_LOG]
                )
                await call(channel, "AgentService/Finish", secret, finish)
                done = task.token


def bearer(secret):
    return [("authorization", f"Bearer {secret}")]


async def call(channel, method, secret, request):
    send = channel.unary_unary(f"/benchlane.v1.{method}")
    return await send(request.SerializeToString(), metadata=bearer(secret))
