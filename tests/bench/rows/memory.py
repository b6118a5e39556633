"""Peak memory for a huge log and for the most steps that a run may have."""

import os
import subprocess
import time

from measure import Figure, fleet, memory_mb

LOG = f"""
source: none
run: |
  head -c {10 << 30} /dev/zero | tr '\\0' x; echo " score: 9"
metrics: {{score: {{after: "score:"}}}}
"""
METRICS = [f"m{i}" for i in range(8)]
STEPS = f"""
source: none
run: seq 1000000 | sed 's/.*/{" ".join(f"{name} &.5" for name in METRICS)}/'
metrics: {{{", ".join(f"{name}: {{after: {name}}}" for name in METRICS)}}}
"""


def server_peak_mib():
    with fleet() as box:
        box.start_server()
        box.start_agent()
        for _ in range(os.cpu_count()):
            box.start(["sh", "-c", "while :; do :; done"])
        box.run(LOG, "--quiet")
        assert box.values("score") == [9]
        box.cli("logs", stdout=subprocess.DEVNULL)
        return memory_mb(box.server.process.pid, "VmHWM") * 1e6 / 2**20


def export_steps():
    with fleet() as box:
        box.start_server()
        box.start_agent()
        box.run(STEPS, "--quiet")
        start, lines, peak = time.perf_counter(), 0, 0
        metrics = [f"--metric={name}" for name in METRICS]
        client = box.start_cli("results", "last", "--steps", "--format", "csv", *metrics)
        while piece := client.stdout.read(1 << 20):
            lines += piece.count(b"\n")
            # With that many still to come, it cannot have ended.
            if lines < 7_900_000:
                peak = memory_mb(client.pid, "VmHWM")
        assert (client.wait(), lines) == (0, 8_000_001)
        return peak, time.perf_counter() - start


def measure():
    peak = server_peak_mib()
    what = "The server's peak memory for a log of 10 GiB, on a busy machine"
    yield Figure(what, f"{peak:.0f} MiB", target="100 MiB", met=peak < 100)
    peak, seconds = export_steps()
    what = "`results --steps` of 8,000,000 steps"
    yield Figure(what, f"{peak:.0f} MB, {seconds:.1f} s", target="100 MB", met=peak < 100)
