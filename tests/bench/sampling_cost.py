"""Measures what watching 8 stand-in devices costs. The real drivers' share is not in it.

Usage: python3 tests/bench/sampling_cost.py [SECONDS]
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import ASCEND, NVIDIA, Fleet, read_pid  # noqa: E402
from rig import read_name  # noqa: E402

VENDORS = [
    ("nvidia", {**NVIDIA, "FAKE_NVML_GPM": "1"}, "FAKE_NVML_PROCESSES"),
    ("ascend", ASCEND, "FAKE_DCMI_PROCESSES"),
]


def cpu_seconds(pids, thread=None):
    tasks = [task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
    chosen = [task for task in tasks if thread in (None, (task / "comm").read_text().strip())]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in chosen) / 1e9


def memory_mib(agent, helpers):
    """All the agent's resident pages, and those of the helper that are its own."""

    def kib(pid, field):
        return int(Path(f"/proc/{pid}/status").read_text().split(f"\n{field}:")[1].split()[0])

    return (kib(agent, "VmRSS") + sum(kib(pid, "RssAnon") for pid in helpers)) / 1024


def measure(title, fleet, agent, seconds):
    helpers = [pid for pid in fleet.processes() if read_name(pid) == "benchlane-probe"]
    both = [agent, *helpers]

    def totals():
        return cpu_seconds(helpers) + cpu_seconds([agent], "monitor"), cpu_seconds(both)

    before = totals()
    time.sleep(seconds)
    sampling, whole = (100 * (b - a) / seconds for a, b in zip(before, totals(), strict=True))
    memory = memory_mib(agent, helpers)
    print(f"{title:16} {sampling:8.3f}% {whole:16.3f}% {memory:6.1f} MiB", flush=True)


def main():
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 30
    print(f"{'':16} {'sampling':>9} {'agent and helper':>17} {'memory':>10}")
    for vendor, library, variable in VENDORS:
        with tempfile.TemporaryDirectory() as folder:
            fleet = Fleet(Path(folder))
            try:
                fleet.start_server()
                # Every device has a process, whose ancestry is traced at each sweep.
                resident = fleet.start(["sleep", "1d"]).pid
                env = {**library, variable: ",".join(f"{i}:{resident}:1" for i in range(8))}
                agent = fleet.start_agent("box", "--ignore-process", "sleep", env=env)
                measure(f"{vendor}, idle", fleet, agent.process.pid, seconds)
                started = fleet.root / "started"
                fleet.submit(f"{{resources: {{devices: 8}}, run: echo $$ > {started}; sleep 1d}}")
                read_pid(started)
                measure(f"{vendor}, running", fleet, agent.process.pid, seconds)
            finally:
                fleet.close()


if __name__ == "__main__":
    main()
