"""Records a data folder as one build's programs write it, and what they then say of it.

Usage: BENCHLANE_BUILD_DIR=BUILD unshare --uts --map-root-user \\
           /usr/bin/python3 tests/releases/record.py

It writes schema-N.tar.xz beside itself. Run it once for each new schema, and never again for one
that was released. The namespace keeps this machine's name out of the record.
"""

import contextlib
import json
import shutil
import signal
import socket
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from harness import Fleet  # noqa: E402

SWEEP = """
    name: sweep
    matrix: {batch: [8, 16, 32]}
    repeat: 2
    run: |
      test "$batch" != 32 -o "$BENCHLANE_JOB" != 1
      cat model.txt; seq 5000; echo "ips: $((batch * 10 + BENCHLANE_REPEAT))"
      seq 6000 > $BENCHLANE_OUT/large.txt; echo small > $BENCHLANE_OUT/small.txt
    metrics: {ips: {after: "ips:", unit: images/s, better: higher}}
    """
COMPARISON = """
    name: comparison
    source: none
    variants: {old: {cost: 100}, new: {cost: 130}}
    repeat: 6
    run: 'echo "cost: $cost.$BENCHLANE_REPEAT loss: 0.5"; echo "loss: 0.25"'
    metrics: {cost: {after: "cost:", unit: ms, better: lower}, loss: {after: "loss:"}}
    parity: {metric: loss}
    """
PROFILE = """
    name: profile
    run: "true"
    profile: {run: cp trace.json $BENCHLANE_OUT}
    """
NIGHTLY = """
    name: nightly
    run: cat model.txt
    metrics: {layers: {after: layers, better: lower}}
    """
QUESTIONS = [
    *([command, job] for command in ("status", "results") for job in "1234"),
    ["jobs"],
    ["results"],
    ["results", "1", "--runs"],
    ["results", "2", "--steps"],
    ["compare", "2"],
    ["parity", "2"],
    ["profile", "3"],
    ["changes", "imported", "--all"],
    *(["history", name, "--all"] for name in ("sweep", "comparison", "imported", "nightly")),
    ["schedule"],
]


def trace():
    kernels = [
        {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": 100 * i, "dur": dur}
        | {"args": {"device": 0, "stream": 7}}
        for i, (name, dur) in enumerate([("gemm", 80), ("relu", 10), ("gemm", 70)])
    ]
    return json.dumps({"schemaVersion": 1, "traceEvents": kernels})


def fill(box, schema):
    box.write("model.txt", "layers 12\n")
    box.write("trace.json", trace())
    box.run(SWEEP, code=1)
    box.run(COMPARISON)
    box.run(PROFILE)
    nights = [f"2025-01-{day:02},{100 + day % 3 + 30 * (day > 10)}" for day in range(1, 21)]
    box.write("nights.csv", "\n".join(["date,latency", *nights]))
    box.cli("import", "nights.csv", "--name", "imported", "--tz", "UTC")
    box.write("job.yaml", NIGHTLY)
    box.cli("schedule", "add", "job.yaml", "--cron", "0 2 * * *", "--tz", "UTC", "--snapshot")
    box.cli("schedule", "pause", "nightly")
    box.cli("schedule", "run-now", "nightly", "--wait")
    if schema >= 6:
        box.cli("tag", 1, "baseline")
        box.cli("note", 1, "the first sweep")
        box.cli("exclude", 1, "--case", 2, "--note", "a warm cache")
    if schema >= 9:
        rows = [{"name": "a", "real_time": 2.5}, {"name": "b", "error_occurred": True}]
        box.write("out.json", json.dumps({"context": {}, "benchmarks": rows}))
        box.run("{name: suite, presets: google-benchmark, run: cp out.json $BENCHLANE_OUT}")


def main():
    socket.sethostname("example")
    box = Fleet(Path(tempfile.mkdtemp(prefix="benchlane-record-")))
    try:
        box.start_server()
        box.start_agent()
        with contextlib.closing(sqlite3.connect(box.data / "benchlane.db")) as database:
            ((schema,),) = database.execute("PRAGMA user_version")
        fill(box, schema)
        answers = [[words, box.json(*words)] for words in QUESTIONS]
        (box.root / "answers.json").write_text(json.dumps(answers))
        for job in (1, 2, 3):
            box.cli("download", job, "--out", box.root / "outputs")
        box.server.kill(signal.SIGTERM)
        # A server makes these anew, so the record holds no key and no token.
        for name in ("server.key", "server.crt", "admin.access", "agent.access"):
            (box.data / name).unlink()
        with tarfile.open(HERE / f"schema-{schema}.tar.xz", "w:xz") as record:
            for name in ("data", "outputs", "answers.json"):
                record.add(box.root / name, name)
    finally:
        box.close()
        shutil.rmtree(box.root)


if __name__ == "__main__":
    main()
