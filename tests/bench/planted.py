#!/usr/bin/env python3
"""Gates the two suite examples with one of their 50 benchmarks slowed, and counts who is blamed.

tests/bench/planted.py [ROUNDS [PERCENT]]
"""

import sys
import time

from measure import fleet

# isort: split
from suites import PLANTS, plant  # `measure` has put its folder on the path.


def gate(example, share):
    with fleet() as box:
        del box.env["BENCHLANE_IGNORE_CONTENTION"]
        name = plant(box, example, share)
        start = time.perf_counter()
        child = box.start_cli("run", "-q", "job.yaml", "--against", "main", "--gate", text=True)
        child.communicate()
        seconds = time.perf_counter() - start
        rows = {row["params"]["benchmark"]: row for row in box.json("compare")}
    own = rows.pop(name)
    blamed = [other for other, row in rows.items() if row["verdict"] in ("worse", "better")]
    pairs = [row["pairs"] for row in rows.values()]
    print(
        f"{example}: exit {child.returncode} after {seconds:.0f} s; {own['verdict']} at "
        f"{own['ratio']:.3f}; others had {min(pairs)} to {max(pairs)} pairs; blamed {blamed}",
        flush=True,
    )


def main():
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    share = float(sys.argv[2]) / 100 if len(sys.argv) > 2 else 0.15
    for _ in range(rounds):
        for example in PLANTS:
            gate(example, share)


if __name__ == "__main__":
    main()
