#!/usr/bin/env python3
"""Measures the peak memory of `benchlane profile` on huge generated traces, which go to TMPDIR."""

import argparse
import json
import os
import subprocess

from measure import BENCHLANE, fleet
from trace_shapes import SHAPES, generate


def profile(path):
    """The trace's record, the CPU seconds and the peak memory in MB."""
    argv = [BENCHLANE, "profile", path, "--format", "json"]
    child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    (record,) = json.load(child.stdout)
    _, _, usage = os.wait4(child.pid, 0)
    return record, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"of: {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--gb", type=float, default=2)
    args = parser.parse_args()
    print(f"{'shape':12}{'events':>12}{'CPU s':>8}{'peak MB':>9}")
    with fleet() as box:
        for shape in args.shapes or SHAPES:
            count = generate(box.work / "huge.json", shape, args.gb * 1e9)
            record, seconds, peak = profile(box.work / "huge.json")
            assert (record["compute_ns"] or record["operators_ns"]) == 5000 * count, record
            print(f"{shape:12}{record['events']:12}{seconds:8.1f}{peak:9.0f}", flush=True)


if __name__ == "__main__":
    main()
