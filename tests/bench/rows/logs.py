"""A log of 1 GB from the command to the server's disk, and one line from there to a follower."""

import random
import time

from measure import BUILD, Figure, fleet, medians, ms, percentile, timed, timed_cli

SIZE = 10**9
JOB = """
source: none
run: cat {path}; echo "run $BENCHLANE_RUN"
metrics:
  ips: {{after: "ips:"}}
  loss: {{regex: 'loss: (\\S+)', reduce: last}}
"""
METRICS_LINE = "loss: {} ips: {} images/s, lr: {}, eta: {}"
OTHER_LINE = "rank 0 fetched a batch: reader_cost {} s, queue {} ms, gradient norm {}, memory {} GB"
CLOCK = """
import random, time
for _ in range(200):
    time.sleep(random.uniform(0, 0.1))
    print(time.monotonic(), flush=True)
"""


def write_log(path):
    """Lines with changing digits, of which every tenth has both metrics. Returns how many do."""
    dice = random.Random(1)
    lines = []
    for step in range(100_000):
        stamp = f"[2026-01-31 12:{step // 6000:02}:{step % 6000 / 100:06.3f}] INFO trainer: "
        figures = [f"{dice.uniform(0, 100):.4f}" for _ in range(4)]
        rest = OTHER_LINE if step % 10 else METRICS_LINE
        lines.append(f"{stamp}step {step}, {rest.format(*figures)}\n")
    block = "".join(lines).encode()
    copies = SIZE // len(block) + 1
    with path.open("wb") as file:
        for _ in range(copies):
            file.write(block)
    return copies * 10_000


def line_delays(box):
    box.write("clock.py", CLOCK)
    job = box.submit("run: python3 clock.py")
    follower = box.start_cli("logs", job, "--follow", text=True)
    # The first lines may have been printed before the follower came.
    return [time.monotonic() - float(line) for line in follower.stdout][20:]


def measure():
    with fleet() as box:
        box.start_server()
        box.start_agent()
        log = box.root / "big.txt"
        steps = write_log(log)
        job = box.write("job.yaml", JOB.format(path=log))
        bare = [BUILD / "tests/bare_stream", box.data, log, box.root / "copy.txt"]
        ours, theirs = (
            log.stat().st_size / 1e6 / seconds
            for seconds in medians(
                3,
                lambda: timed_cli(box, "run", "--quiet", job)[0],
                lambda: float(timed(bare)[1].stdout),
            )
        )
        read = box.cli("results", "last", "--metric", "loss", "--steps", "--format", "csv").stdout
        assert read.count("\n") == steps + 1
        delays = line_delays(box)
    yield Figure(
        "A log of 1 GB stored, with two metrics read",
        f"{ours:.0f} MB/s",
        f"a bare gRPC stream: {theirs:.0f} MB/s",
        f"{ours / theirs:.2f}x its rate",
        "0.6x or more",
        ours >= 0.6 * theirs,
    )
    yield Figure(
        "A line reaches a follower",
        f"{ms(percentile(delays, 0.5))}; the slowest {ms(max(delays))}",
        target="100 ms",
        met=max(delays) <= 0.1,
    )
