"""What the benchmarks share: sandboxes, clocks and the form of a result."""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / "e2e"), str(TESTS / "optional")]

from harness import BIN, BUILD, Fleet  # noqa: E402

BENCHLANE = BIN / "benchlane"
# A virtual environment with HyperQueue and MLflow; run.sh makes it.
PEERS = Path(os.environ.get("BENCHLANE_PEERS", BUILD / "peers"))


@dataclass
class Figure:
    what: str
    ours: str
    baseline: str = ""
    outcome: str = ""
    target: str = ""
    # None where there is no target.
    met: bool | None = None


@contextlib.contextmanager
def fleet():
    root = Path(tempfile.mkdtemp(prefix="benchlane-bench-")).resolve()
    box = Fleet(root)
    try:
        yield box
    finally:
        box.close()
        shutil.rmtree(root)


def timed(argv, env=None, cwd=None):
    """The seconds that a command takes from start to end, and what it printed. It must succeed."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, argv)), env=env, cwd=cwd, capture_output=True)
    seconds = time.perf_counter() - start
    assert done.returncode == 0, f"{argv}: exit {done.returncode}\n{done.stderr.decode()[-2000:]}"
    return seconds, done


def timed_cli(box, *args):
    return timed([BENCHLANE, *args], box.env, box.work)


def medians(rounds, *contestants):
    """Calls each in turn, so that a drift of the machine hits all alike. Round 0 only warms up."""
    values = [[one() for one in contestants] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*values[1:], strict=True)]


def percentile(values, share):
    return sorted(values)[min(int(share * len(values)), len(values) - 1)]


def cpu_seconds(pid):
    """Of all of a process's threads, past ones too, to the nanosecond."""
    return time.clock_gettime((~pid << 3) | 2)  # The id that clock_getcpuclockid(3) gives.


def memory_mb(pid, field):
    """VmRSS or VmHWM."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def ms(seconds):
    return f"{seconds * 1000:.1f} ms"
