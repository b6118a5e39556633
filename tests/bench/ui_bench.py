#!/usr/bin/env python3
"""Times each page of the dashboard in Chromium, over a long history and a huge log.

    tests/bench/ui_bench.py [RUNS [LOG_MIB]]

A page is timed from the start of a full load, scripts included, until all its panels are filled.
"""

import statistics
import sys
import time

from history_filler import CASES, fill
from measure import fleet

# isort: split
from dashboard import Browser, Dashboard  # `measure` has put its folder on the path.

ROUNDS = 5
LOG_LINE = "step 1234 of 100000, loss: 0.12345, lr: 0.0001, 1234.5 samples/s"


def seconds_to_ready(browser, address):
    browser.open(address)
    assert not browser.text("[role=alert]"), browser.text("[role=alert]")
    return browser.js("return performance.getEntriesByName('ready')[0].startTime") / 1000


def main():
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    log_mib = int(sys.argv[2]) if len(sys.argv) > 2 else 1024
    job = runs // CASES
    with fleet() as box:
        fill(box, runs)
        box.start_agent("second", "--cpu-slots", "1")
        lines = f"seq -f '%.0f {LOG_LINE}' inf | head -c {log_mib}M || true"
        box.cli("wait", box.submit(f'{{source: none, run: "{lines}"}}'))
        (huge,) = box.status()["runs"]
        browser = Browser(box.root)
        try:
            start = time.perf_counter()
            browser.enter(Dashboard(box).link)
            print(f"{time.perf_counter() - start:.2f} s until a new server has found all changes")
            print(f"{'page':48} {'first':>8} {'median':>8}")
            for address in (
                "",
                "jobs",
                "jobs?state=failed",
                f"job/{job}",
                f"job/{job}?across=batch",
                f"job/{job}?baseline=1",
                f"job/{job}/case/50",
                f"job/{job}/profile",
                f"run/{runs}",
                f"run/{huge['id']}?log=0",
                f"run/{huge['id']}",
                "history",
                "history?name=suite0",
                "history?name=suite0&metric=wall_time&p.batch=8",
                "history?name=suite0&series=1",
                "changes?all=1",
                "fleet",
            ):
                times = [seconds_to_ready(browser, address) for _ in range(ROUNDS)]
                print(
                    f"#/{address:46} {times[0]:6.2f} s {statistics.median(times):6.2f} s",
                    flush=True,
                )
        finally:
            browser.close()


if __name__ == "__main__":
    main()
