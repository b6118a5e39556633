"""A large fleet with a long queue, against one a tenth of the size."""

import asyncio
import subprocess
import sys
from pathlib import Path

from measure import Figure, cpu_seconds, fleet, memory_mb, ms, percentile
from simulated_fleet import SimulatedFleet

PLACEMENTS = 5000
CASES_A_JOB = 5000
USERS = 5
# Each of 1,000 agents then ends a run every 2 s.
RUNS_A_SECOND = 500


async def drive(box, agents):
    """The server's CPU seconds for each placement, and the seconds that each submit took."""
    async with SimulatedFleet(box, agents, run_seconds=agents / RUNS_A_SECOND) as simulated:
        # The queue is to be this long at the end.
        waiting = 100 * agents + agents + PLACEMENTS
        users = [box.token(f"user{i}", "user") for i in range(USERS)]
        for job in range(-(-waiting // CASES_A_JOB)):
            text = f"source: none\nmatrix: {{i: {list(range(CASES_A_JOB))}}}\nrun: 'true'"
            await asyncio.to_thread(box.submit, text, env=users[job % USERS])
        simulated.begin()
        await simulated.placed(simulated.placements + agents // 2)
        first, before = simulated.placements, cpu_seconds(box.server.process.pid)
        # In a process of its own, whose timings do not wait for the simulation's event loop.
        argv = [sys.executable, Path(__file__).parents[1] / "submitter.py", box.root]
        submitter = box.start(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        await simulated.placed(first + PLACEMENTS)
        spent = cpu_seconds(box.server.process.pid) - before
        cost = spent / (simulated.placements - first)
        printed, _ = await asyncio.to_thread(submitter.communicate)
        return cost, [float(line) for line in printed.split()]


async def with_agents(agents):
    with fleet() as box:
        box.start_server()
        cost, submits = await drive(box, agents)
        return cost, percentile(submits, 0.99), memory_mb(box.server.process.pid, "VmHWM")


def measure():
    with asyncio.Runner() as runner:  # gRPC keeps to the first event loop that it meets.
        small, _, _ = runner.run(with_agents(100))
        large, slowest, memory = runner.run(with_agents(1000))
    yield Figure(
        "The server's CPU for a placement, with 1,000 agents and 100,000 waiting cases",
        f"{large * 1000:.2f} ms",
        f"with 100 and 10,000: {small * 1000:.2f} ms",
        f"{large / small:.2f}x its cost",
        "2x or less",
        large <= 2 * small,
    )
    yield Figure("Its peak memory there", f"{memory:.0f} MB", target="500 MB", met=memory < 500)
    yield Figure("A submit there, p99", ms(slowest), target="50 ms", met=slowest < 0.05)
