#!/usr/bin/env python3
"""Measures each performance target beside its baseline, and prints a Markdown table.

    tests/bench/run.sh [ROW...]     # installs the peers, builds, and runs this

Every server here has TLS and durable commits. Use an idle machine. The exit code is 1 if a target
is missed.
"""

import importlib
import os
import sys

ROWS = """latency throughput logs memory query far sources resubmit scale upkeep overhead
          traces""".split()


def main():
    rows = sys.argv[1:] or ROWS
    if not set(rows) <= set(ROWS):
        sys.exit(f"{__doc__}\nThe rows are: {' '.join(ROWS)}")
    print("| What | benchlane | Baseline | Outcome | Target |\n|---|---|---|---|---|", flush=True)
    missed = False
    for row in rows:
        for one in importlib.import_module(f"rows.{row}").measure():
            missed |= one.met is False
            target = one.target + {None: "", True: ": met", False: ": **missed**"}[one.met]
            cells = [one.what, one.ours, one.baseline, one.outcome, target]
            print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    os._exit(main())  # After `scale`, Python's own exit can spin for good.
