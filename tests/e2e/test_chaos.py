"""200 runs through 50 kills of the real server and agents."""

import hashlib
import json
import os
import random
import signal

from harness import wait_for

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


def test_every_run_starts_once_and_every_byte_arrives(server):
    rng = random.Random(int(os.environ.get("BENCHLANE_CHAOS_SEED", "1")))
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
        victims = rng.sample(daemons, rng.choice([1, 1, 1, 2, 3]))
        for victim in victims:
            assert victim.kill() == -signal.SIGKILL
        for victim in victims:
            victim.start()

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
    assert set(server.processes()) == {daemon.process.pid for daemon in daemons}
    for agent in agents:
        wait_for(
            lambda agent=agent: not [*agent.state.glob("tasks/*"), *agent.state.glob("lanes/*")]
        )
