"""A large fleet with a long queue, against one a hundredth of the size."""

import asyncio
import os
import time

from measure import Figure, cpu_seconds, fleet, memory_mb, ms, percentile
from simulated_fleet import SimulatedFleet, Submitter

AGENTS = int(os.environ.get("BENCHLANE_AGENTS", "10000"))
PLACEMENTS = 10_000
CASES_A_JOB = 5000
USERS = 5
RUNS_A_SECOND = 300


async def restart(box, simulated):
    """The seconds from a crash until every agent has been told what to run."""
    start = time.perf_counter()
    before = simulated.connections
    box.server.kill()
    box.server.start()
    while simulated.connections < before + simulated.agents:
        await asyncio.sleep(0.1)
    return time.perf_counter() - start


async def drive(box, agents):
    async with SimulatedFleet(box, agents, run_seconds=agents / RUNS_A_SECOND) as simulated:
        # The queue is to be this long at the end.
        waiting = 100 * agents + 2 * agents + PLACEMENTS
        users = [box.token(f"user{i}", "user") for i in range(USERS)]
        for job in range(-(-waiting // CASES_A_JOB)):
            text = f"source: none\nmatrix: {{i: {list(range(CASES_A_JOB))}}}\nrun: 'true'"
            await asyncio.to_thread(box.submit, text, env=users[job % USERS])
        simulated.begin()
        await simulated.placed(simulated.placements + agents // 2)
        submitter = await Submitter.start(box)
        first, before = simulated.placements, cpu_seconds(box.server.process.pid)
        await simulated.placed(first + PLACEMENTS)
        cost = (cpu_seconds(box.server.process.pid) - before) / (simulated.placements - first)
        slowest = percentile(await submitter.stop(), 0.99)
        memory = memory_mb(box.server.process.pid, "VmHWM")
        return cost, slowest, memory, await restart(box, simulated)


def with_agents(agents):
    with fleet() as box:
        box.start_server()
        return SimulatedFleet.run(drive(box, agents))


def measure():
    small, *_ = with_agents(100)
    *_, memory, _ = with_agents(1000)
    large, slowest, most_memory, back = with_agents(AGENTS)
    yield Figure(
        f"The server's CPU for a placement, with {AGENTS:,} agents and {100 * AGENTS:,} cases",
        f"{large * 1000:.2f} ms",
        f"with 100 and 10,000: {small * 1000:.2f} ms",
        f"{large / small:.2f}x its cost",
        "1.5x or less",
        large <= 1.5 * small,
    )
    yield Figure("A submit there, p99", ms(slowest), target="50 ms", met=slowest < 0.05)
    yield Figure("All agents back after a crash", f"{back:.0f} s", target="60 s", met=back < 60)
    yield Figure("The server's peak memory there", f"{most_memory:.0f} MB")
    what = "The same with 1,000 agents and 100,000 cases"
    yield Figure(what, f"{memory:.0f} MB", target="500 MB", met=memory < 500)
