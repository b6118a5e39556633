"""What benchlane adds to a measurement, and what an agent costs while it has nothing to do."""

import json
import statistics
import time

from measure import Figure, cpu_seconds, fleet, medians, memory_mb, timed

REPEATS = 40
IDLE_SECONDS = 60
# Until the process that forks supervisors has gone.
SETTLING_SECONDS = 35
# Works for 20 ms, and prints how long that took by its own clock.
PROGRAM = r"""
#include <stdio.h>
#include <time.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}
int main(void) {
  double start = now();
  while (now() - start < 0.02) {}
  printf("own: %.7f\n", now() - start);
}
"""


def under_benchlane(box, run):
    box.run(
        f"source: none\nrun: {run}\nrepeat: {REPEATS}\nmetrics: {{own: {{after: 'own:'}}}}", "-q"
    )
    rows = box.json("results", "last", "--runs")
    wall, own = ([r["value"] for r in rows if r["metric"] == m] for m in ("wall_time", "own"))
    return statistics.median(a - b for a, b in zip(wall, own, strict=True))


def under_hyperfine(box, program):
    flags = ["--shell=none", "--show-output", "--runs", REPEATS, "--export-json", "times.json"]
    printed = timed(["hyperfine", *flags, program], box.env, box.work)[1].stdout.splitlines()
    own = [float(line.split()[1]) for line in printed if line.startswith(b"own:")]
    wall = json.loads((box.work / "times.json").read_text())["results"][0]["times"]
    return statistics.median(a - b for a, b in zip(wall, own, strict=True))


def measure():
    with fleet() as box:
        box.start_server()
        agent = box.start_agent().process.pid
        program = box.root / "work20ms"
        timed(["gcc", "-O2", "-o", program, box.write("work.c", PROGRAM)])
        as_list, as_text, theirs = medians(
            3,
            lambda: under_benchlane(box, [str(program)]),
            lambda: under_benchlane(box, program),
            lambda: under_hyperfine(box, program),
        )
        time.sleep(SETTLING_SECONDS)
        # The agent and its helper, after they have worked.
        pids = set(box.processes()) - {box.server.process.pid}
        assert agent in pids
        before = sum(map(cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        share = 100 * (sum(map(cpu_seconds, pids)) - before) / IDLE_SECONDS
        memory = sum(memory_mb(pid, "VmRSS") for pid in pids)
    for form, ours in (("list", as_list), ("string", as_text)):
        yield Figure(
            f"`wall_time` less the command's own timing, `run` as a {form}",
            f"{ours * 1000:.2f} ms",
            f"hyperfine: {theirs * 1000:.2f} ms",
            f"{(ours - theirs) * 1000:+.2f} ms",
            "1 ms more at most",
            ours - theirs <= 0.001,
        )
    yield Figure(
        "An idle agent",
        f"{memory:.0f} MB, {share:.3f}% of a core",
        target="30 MB and 0.1%",
        met=memory < 30 and share < 0.1,
    )
