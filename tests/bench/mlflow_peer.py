"""Fills MLflow's SQLite store as history_filler.py does ours, then times a search for each line of
its input. The time is of the call alone, in a process that has MLflow loaded and the store open.
"""

import logging
import sqlite3
import sys
import time
import uuid

from mlflow import MlflowClient

logging.disable(logging.WARNING)
folder, runs = sys.argv[1], int(sys.argv[2])
client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
experiment = client.create_experiment("suite0", artifact_location=f"{folder}/artifacts")

with sqlite3.connect(f"{folder}/mlflow.db") as db:
    for i in range(runs):
        run = uuid.uuid4().hex
        db.execute(
            "INSERT INTO runs (run_uuid, name, source_type, user_id, status, start_time, end_time,"
            " lifecycle_stage, artifact_uri, experiment_id)"
            " VALUES (?, ?, 'UNKNOWN', 'admin', 'FINISHED', ?, ?, 'active', ?, ?)",
            (run, f"run{i}", i, i + 1, f"{folder}/artifacts/{run}", experiment),
        )
        db.executemany(
            "INSERT INTO params (key, value, run_uuid) VALUES (?, ?, ?)",
            [("model", f"m{i // 10 % 10}", run), ("batch", str(2 ** (i % 10)), run)],
        )
        db.executemany(
            "INSERT INTO latest_metrics (key, value, timestamp, step, is_nan, run_uuid)"
            " VALUES (?, ?, ?, 4, 0, ?)",
            [("ips", 100.0 + i % 7, i, run), ("loss", 0.4, i, run)],
        )

for _ in sys.stdin:
    start = time.perf_counter()
    found = client.search_runs(
        [experiment], "params.model = 'm3' and params.batch = '8'", max_results=2000
    )
    seconds = time.perf_counter() - start
    assert len(found) == runs // 100
    print(seconds, flush=True)
