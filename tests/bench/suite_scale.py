#!/usr/bin/env python3
"""Times the verdict and the changes of a large suite with a long history.

    tests/bench/suite_scale.py [BENCHMARKS [NIGHTS]]

The suite is a script that writes Google Benchmark's file, with 1% of noise. One benchmark in a
hundred has a step in its history, and as many are slower in the comparison.
"""

import contextlib
import datetime
import json
import sqlite3
import statistics
import sys
import time

from measure import fleet, timed_cli

HARNESS = """
import json, random, sys
def results(count, slower, date=None):
    rows = []
    for i in range(count):
        ns = (100 + i) * random.gauss(1, 0.01) * (1.2 if slower and i % 100 == 0 else 1)
        name = f"BM_kernel_{i // 10}/{64 << i % 10}"
        rows.append({"name": name, "run_name": name, "run_type": "iteration", "iterations": 1000,
                     "real_time": ns, "cpu_time": ns, "time_unit": "ns"})
    return {"context": {"date": date}, "benchmarks": rows}
if __name__ == "__main__":
    json.dump(results(int(sys.argv[1]), sys.argv[2] == "1"), open(sys.argv[3], "w"))
"""
JOB = """
name: suite
presets: [google-benchmark]
params: {{slower: 1}}
run: /usr/bin/python3 suite.py {count} $slower $BENCHLANE_OUT/out.json
"""


def report(box, what, *args):
    times = [timed_cli(box, *args)[0] for _ in range(5)]
    print(f"{what}: first {times[0]:.2f} s, median {statistics.median(times):.2f} s", flush=True)


def seconds_until(box, sql):
    start = time.perf_counter()
    (path,) = box.root.glob("*/benchlane.db")
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        while not db.execute(sql).fetchone()[0]:
            time.sleep(0.05)
    return time.perf_counter() - start


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
    nights = int(sys.argv[2]) if len(sys.argv) > 2 else 365
    script = {"__name__": "suite"}
    exec(HARNESS, script)
    with fleet() as box:
        box.start_server()
        box.start_agent()
        box.write("suite.py", HARNESS)
        box.write("job.yaml", JOB.format(count=count))
        box.cli("schedule", "add", "job.yaml", "--snapshot", "--cron", "0 0 29 2 *", "--tz", "UTC")
        box.cli("schedule", "run-now", "suite", "--wait")
        old = box.root / "old"
        old.mkdir()
        for ago in range(1, nights):
            date = (datetime.datetime.now() - datetime.timedelta(days=ago)).isoformat()
            night = script["results"](count, ago < nights // 2, date)
            (old / f"{nights - ago:04}.json").write_text(json.dumps(night))
        seconds, _ = timed_cli(box, "import", old, "--name", "suite", "--set", "slower=1")
        print(f"import of {nights - 1} nights: {seconds:.0f} s", flush=True)
        timed_cli(box, "changes", "suite")

        seconds, _ = timed_cli(box, "schedule", "run-now", "suite", "--wait")
        print(f"a night's run: {seconds:.1f} s")
        newest = "(SELECT max(id) FROM points WHERE series_id = k.series_id)"
        stale = f"SELECT count(*) = 0 FROM kept_changes k WHERE stamp + 0 != {newest}"
        print(f"until its changes are kept: {seconds_until(box, stale):.1f} s")
        seconds, _ = timed_cli(box, "schedule", "pause", "suite")
        print(f"and then until the night is examined: {seconds:.1f} s")
        box.server.kill()
        box.server.start()
        report(box, "changes, on a new server", "changes", "suite")
        print(f"  it lists {len(box.json('changes', 'suite'))}, and {count // 100} are true")

        more = "variants: {old: {slower: 0}, new: {slower: 1}}\nrepeat: 15\n"
        box.write("pairs.yaml", JOB.format(count=count).replace("params: {slower: 1}\n", more))
        box.wait_for_agent("box", "online")
        box.cli("run", "-q", "pairs.yaml", "--gate", code=3)
        report(box, "the verdict on 15 pairs", "compare")
        print(" ", box.cli("compare").stdout.splitlines()[0])


if __name__ == "__main__":
    main()
