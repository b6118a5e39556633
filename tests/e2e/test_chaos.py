"""Plain runs, services, duets and containers through kills of the real server and agents."""

import contextlib
import hashlib
import json
import os
import random
import signal
from collections import Counter, namedtuple
from itertools import product
from pathlib import Path

import pytest
from harness import PATIENCE, is_alive, wait_for

RUNS, KILLS = 200, 50
# A case waits for its wave to be let through, which spreads the kills over the whole job.
JOB = """
    matrix: {{n: {cases}}}
    run: |
      echo $n >> {root}/starts
      seq -f "$n early %g" $((n * 20))
      until [ -e {root}/wave-$((n / 4)) ]; do sleep 0.02; done
      for part in 1 2 3; do seq -f "$n late $part %g" $((n * 5)); sleep 0.01; done
      seq $((n * 100)) > $BENCHLANE_OUT/numbers
      echo "score: $n"
    metrics: {{score: {{after: "score:"}}}}
    """


def expected_log(n):
    lines = [f"{n} early {i}" for i in range(1, n * 20 + 1)]
    lines += [f"{n} late {part} {i}" for part in (1, 2, 3) for i in range(1, n * 5 + 1)]
    return "".join(line + "\n" for line in [*lines, f"score: {n}"])


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def rng():
    return random.Random(int(os.environ.get("BENCHLANE_CHAOS_SEED", "1")))


def kill_and_restart_some(rng, daemons):
    victims = rng.sample(daemons, rng.choice([1, 1, 1, 2, 3]))
    for victim in victims:
        assert victim.kill() == -signal.SIGKILL
    for victim in victims:
        victim.start()


def name_and_parent(pid):
    head, _, tail = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
    return head.partition("(")[2], int(tail.split()[1])


def wait_until_nothing_is_left(box, agents, *others):
    """No folder of a task or a lane, and no process but the server, the agents and `others`."""
    for agent in agents:
        wait_for(
            lambda agent=agent: not [*agent.state.glob("tasks/*"), *agent.state.glob("lanes/*")]
        )
    lasting = {daemon.process.pid for daemon in [box.server, *agents]} | set(others)
    assert all(map(is_alive, lasting))
    # An agent keeps the process that forks its supervisors for a while.
    spawners = {("benchlane-spawn", agent.process.pid) for agent in agents}

    def all_have_ended():
        with contextlib.suppress(OSError):
            return {name_and_parent(pid) for pid in set(box.processes()) - lasting} <= spawners

    wait_for(all_have_ended, "every other process to end")


def test_every_run_starts_once_and_every_byte_arrives(server, rng):
    agents = [server.start_agent(name, "--cpu-slots", "4") for name in ("one", "two")]
    daemons = [server.server, *agents]
    starts = server.root / "starts"
    starts.touch()
    job = server.submit(JOB.format(cases=list(range(RUNS)), root=server.root))
    with (server.root / "followed").open("w") as followed:
        follower = server.start_cli("logs", job, "--follow", stdout=followed)
    wait_for(lambda: (server.root / "followed").stat().st_size > 0)

    for wave in range(KILLS):
        (server.root / f"wave-{wave}").touch()
        # Somewhere among this wave's endings and the starts that they make room for.
        begun = min(RUNS, 4 * wave + 8 + rng.randrange(5))
        wait_for(lambda begun=begun: len(starts.read_text().split()) >= begun, f"wave {wave}")
        kill_and_restart_some(rng, daemons)

    server.cli("wait", job)
    assert sorted(map(int, starts.read_text().split())) == list(range(RUNS))
    assert server.values("score") == list(range(RUNS))
    server.cli("download", job, "--out", "out")
    whole = ""
    for run_id in range(1, RUNS + 1):
        folder = server.work / f"out/run-{run_id}"
        run = json.loads((folder / "run.json").read_text())
        n = int(run["params"]["n"])
        assert len(run["attempts"]) == 1
        assert digest((folder / "output.log").read_text()) == digest(expected_log(n))
        assert (folder / "artifacts/numbers").read_text().count("\n") == n * 100
        whole += f"==> run {run_id}: measure 1 of case {n + 1} (n={n}) <==\n{expected_log(n)}"
    assert follower.wait() == 0
    assert digest((server.root / "followed").read_text()) == digest(whole)
    wait_until_nothing_is_left(server, agents)


# A step is a side of a duet or a point of a load. It says that it has arrived, and waits until the
# test gives it a number, which is its metric. So every sample names the process that it came from.
STEP = """
    gate=$(mktemp shared/gate-XXXXXX)
    echo "at $(cat /release 2>/dev/null || echo host)"
    echo $job $n $BENCHLANE_REPEAT $variant$users $$ $gate >> shared/arrivals
    until [ -s $gate ]; do sleep 0.05; done
    echo "step: $(cat $gate)"
    """
Step = namedtuple("Step", "job n repeat part pid gate")
CASES = REPEATS = ("0", "1")
PARTS = {"duet": ("a", "b"), "load": ("1", "2", "3")}
KEYS = {
    "duet": {
        "variants": {side: {} for side in PARTS["duet"]},
        "compare": {"method": "duet", "metric": "wall_time"},
        "run": STEP,
    },
    "load": {
        "service": {
            "run": "echo serving; echo $$ > up-$BENCHLANE_REPEAT; exec sleep 3600",
            "ready": "test -s up-$BENCHLANE_REPEAT",
        },
        "load": {"users": PARTS["load"]},
        "run": "kill -0 $(cat up-$BENCHLANE_REPEAT) || exit 1" + STEP,
    },
}
# These lose their supervisor, once: a side whose other half has succeeded, a side whose other half
# is still running, and a point in the middle of a sweep. Each case has a whole run behind it.
DOOMED = {("duet", "0", "1", "b"), ("duet", "1", "1", "a"), ("load", "0", "1", "2")}


def wait_for_server(box):
    wait_for(lambda: box.start_cli("agents").wait() == 0, "the server")


def kill_supervisor_of(pid):
    while (found := name_and_parent(pid))[0] != "benchlane-super":
        pid = found[1]
    os.kill(pid, signal.SIGKILL)


class GatedJobs:
    """A duet and a service under a load, whose steps end only when the test lets them."""

    def __init__(self, box, image):
        self.box, self.shared = box, box.root / "shared"
        self.shared.mkdir()
        (self.shared / "arrivals").touch()
        self.ids = {job: box.submit(self.job_file(job, image)) for job in KEYS}
        self.doomed, self.taken = set(DOOMED), set()
        # The number of each step on its case's latest lane, by the step's first four fields.
        self.numbers = {}
        self.serial = 0

    def job_file(self, job, image):
        keys = {
            "name": job,
            "image": image,
            "params": {"job": job},
            "matrix": {"n": CASES},
            "repeat": len(REPEATS),
            "links": {"shared": str(self.shared)},
            "metrics": {"step": {"after": "step:"}},
        }
        return json.dumps({**keys, **KEYS[job]})

    def arrivals(self):
        whole_lines = (self.shared / "arrivals").read_text().split("\n")[:-1]
        return [Step(*line.split()) for line in whole_lines]

    def waiting(self):
        """For each case that can go on, its point, or both sides of its duet."""
        cases = {}
        for step in sorted(set(self.arrivals()) - self.taken):
            cases.setdefault((step.job, step.n), []).append(step)
        return [steps for (job, _), steps in cases.items() if job == "load" or len(steps) > 1]

    def all_let_through(self):
        return len(self.numbers) == len(CASES) * len(REPEATS) * sum(map(len, PARTS.values()))

    def runs(self, job):
        """The measurements, by case, repeat and variant."""
        return {
            (run["params"]["n"], str(run["repeat"]), run["variant"]): run
            for run in self.box.status(self.ids[job])["runs"]
            if run["kind"] == "measure"
        }

    def advance(self, steps):
        self.taken.update(steps)
        for step in steps:
            if step[:4] in self.doomed:
                return self.lose(step)
            self.serial += 1
            self.numbers[step[:4]] = self.serial
            (self.shared.parent / step.gate).write_text(str(self.serial))

    def lose(self, step):
        if step.part == "b":
            wait_for_server(self.box)
            other = (step.n, step.repeat, "a")
            wait_for(lambda: self.runs("duet")[other]["state"] == "succeeded", "half a pair")
        kill_supervisor_of(int(step.pid))
        self.doomed.remove(step[:4])
        self.numbers = {key: n for key, n in self.numbers.items() if key[:2] != step[:2]}

    def assert_steps_began_once_a_lane(self):
        expected = Counter()
        for job, parts in PARTS.items():
            for key in product([job], CASES, REPEATS, parts):
                doomed = [each for each in DOOMED if each[:2] == key[:2]]
                expected[key] = 1 + sum(job == "duet" or key <= each for each in doomed)
        assert Counter(step[:4] for step in self.arrivals()) == expected

    def assert_results_are_the_last_lanes(self, job, digest):
        found = []
        for row in self.box.json("results", self.ids[job], "--metric", "step", "--facts"):
            part = row["variant"] or row["params"]["users"]
            found.append((row["params"]["n"], part, row["n"], row["min"], row["max"]))
            assert row["facts"].get("image.digest") == digest
        assert sorted(found) == [
            (n, part, len(REPEATS), *(self.numbers[job, n, repeat, part] for repeat in REPEATS))
            for n, part in product(CASES, PARTS[job])
        ]

    def assert_logs_are_whole(self, job, place):
        runs = self.runs(job)
        assert len(runs) == len(CASES) * len(REPEATS) * (len(PARTS[job]) if job == "duet" else 1)
        for (n, repeat, variant), run in runs.items():
            expected = ""
            for part in [variant] if variant else PARTS[job]:
                expected += "" if variant else f"--- users={part} ---\n"
                expected += f"at {place}\nstep: {self.numbers[job, n, repeat, part]}\n"
            assert self.box.log(run).decode() == expected
            if job == "load":
                assert self.box.cli("logs", "--run", run["id"], "--service").stdout == "serving\n"


@pytest.mark.parametrize("contained", [False, True], ids=["on the host", "in an image"])
def test_pairs_and_sweeps_count_only_whole_and_leave_nothing(server, rng, request, contained):
    engine = request.getfixturevalue("engine") if contained else None
    image = engine.publish("nightly", "monday") if engine else ""
    first_digest = engine.digest("nightly") if engine else None
    agents = [
        server.start_agent("bare", "--cpu-slots", "2", "--containers", "none"),
        server.start_agent("full", "--cpu-slots", "4"),
    ]
    daemons = [server.server, *agents]
    jobs = GatedJobs(server, image)
    wait_for(lambda: len(jobs.waiting()) == len(KEYS) * len(CASES), "every case to begin")
    if engine:
        engine.publish("nightly", "tuesday")

    while not jobs.all_let_through():
        jobs.advance(rng.choice(wait_for(jobs.waiting, "a step")))
        kill_and_restart_some(rng, daemons)

    wait_for_server(server)
    for job, job_id in jobs.ids.items():
        # Not by the exit code of `wait`, which holds a verdict on the duet's times.
        server.start_cli("wait", job_id).communicate(timeout=PATIENCE)
        assert server.status(job_id)["state"] == "succeeded"
        jobs.assert_results_are_the_last_lanes(job, first_digest)
        jobs.assert_logs_are_whole(job, "monday" if engine else "host")
    jobs.assert_steps_began_once_a_lane()
    wait_until_nothing_is_left(server, agents, *([engine.server.pid] if engine else []))
    assert not engine or engine.containers() == []
