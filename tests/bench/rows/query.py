"""1,000 matching rows out of a long history."""

import json
import subprocess

from history_filler import fill
from measure import PEERS, TESTS, Figure, fleet, medians, ms, timed_cli

RUNS = 100_000
QUERY = "results --name suite0 --where model=m3 --where batch=8 --metric ips --format json".split()


def query(box):
    seconds, done = timed_cli(box, *QUERY)
    assert len(json.loads(done.stdout)) == 1000
    return seconds


def search_runs(peer):
    print(file=peer.stdin, flush=True)
    return float(peer.stdout.readline())


def measure():
    with fleet() as small, fleet() as large:
        fill(small, RUNS)
        fill(large, 10 * RUNS)
        argv = [PEERS / "bin/python", TESTS / "bench/mlflow_peer.py", small.work, RUNS]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        peer = small.start(argv, {"MLFLOW_DISABLE_TELEMETRY": "true"}, **pipes)
        ours, longer, theirs = medians(
            21, lambda: query(small), lambda: query(large), lambda: search_runs(peer)
        )
    yield Figure(
        "1,000 matching rows from 100,000 runs",
        ms(ours),
        f"MLflow's `search_runs`: {ms(theirs)}",
        f"{theirs / ours:.1f}x as fast",
        "20x or more",
        theirs >= 20 * ours,
    )
    yield Figure(
        "The same from 1,000,000 runs",
        ms(longer),
        "the row above",
        f"{longer / ours:.2f}x its time",
        "1.5x or less",
        longer <= 1.5 * ours,
    )
