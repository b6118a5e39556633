"""Submits and the ends of runs, on an idle server and during a large prune or import."""

import asyncio
import hashlib
import signal
import sqlite3
import time

from history_filler import fill
from measure import Figure, fleet, ms, percentile
from simulated_fleet import SimulatedFleet, Submitter

COUNT = 200_000


def move_logs_into_blobs(box):
    box.server.kill(signal.SIGTERM)
    with sqlite3.connect(box.data / "benchlane.db") as db:
        db.create_function("name_of", 1, lambda row: hashlib.sha256(b"%d" % row).hexdigest())
        db.execute("UPDATE outputs SET content = NULL, hash = name_of(rowid)")
        for (name,) in db.execute("SELECT hash FROM outputs"):
            path = box.data / "blobs" / name[:2] / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"x")
    db.close()
    box.start(["sync"]).wait()
    box.server.start()
    box.wait_for_agent("box", "offline")


def write_points(box):
    rows = (
        f"{2020 + i // 33_600}-{i // 2800 % 12 + 1:02}-{i // 100 % 28 + 1:02},m{i % 100},{i % 997}"
        for i in range(COUNT)
    )
    return box.write("old.csv", "\n".join(["date,model,ips", *rows]))


async def during(box, simulated, work):
    """The p99 of submits and of run ends while `work` runs, and how long that took."""
    submitter = await Submitter.start(box)
    simulated.finishes.clear()
    start = time.perf_counter()
    await asyncio.to_thread(work)
    seconds = time.perf_counter() - start
    return percentile(await submitter.stop(), 0.99), percentile(simulated.finishes, 0.99), seconds


async def drive(box):
    def prune():
        box.cli("prune", "--older-than", "30m")
        assert sum(1 for _ in box.data.glob("blobs/*/*")) <= 100

    def import_points():
        box.cli("import", points, "--name", "old", "--better", "higher")

    points = write_points(box)
    async with SimulatedFleet(box, 4, run_seconds=0.01) as simulated:
        simulated.begin()
        works = (lambda: time.sleep(15), prune, import_points)
        return [await during(box, simulated, work) for work in works]


def measure():
    with fleet() as box:
        fill(box, COUNT)
        move_logs_into_blobs(box)
        idle, *loaded = SimulatedFleet.run(drive(box))
    names = (f"a prune of {COUNT:,} blobs", f"an import of {COUNT:,} points")
    for name, (submit, end, seconds) in zip(names, loaded, strict=True):
        yield Figure(
            f"A submit and a run's end during {name}, p99",
            f"{ms(submit)} and {ms(end)}, over {seconds:.0f} s",
            f"with nothing else: {ms(idle[0])} and {ms(idle[1])}",
            f"{submit / idle[0]:.1f}x and {end / idle[1]:.1f}x",
            "2x or less",
            submit <= 2 * idle[0] and end <= 2 * idle[1],
        )
