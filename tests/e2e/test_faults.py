"""A run survives anything short of its own machine dying."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import Gate, is_alive, wait_for


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def start_follower(box, **options):
    follower = box.start_cli("logs", "--follow", **options)
    assert follower.stdout.readline() == b"before\n"
    return follower


def assert_followed_whole(follower):
    assert b"before\n" + follower.stdout.read() == Gate.LOG
    assert follower.wait() == 0


@pytest.mark.parametrize("ends_meanwhile", [False, True])
@pytest.mark.parametrize("victims", ["server", "box_agent", "server box_agent"])
def test_a_run_outlives_kill_9(fleet, victims, ends_meanwhile):
    gate = Gate(fleet).submit()
    follower = start_follower(fleet)
    daemons = [getattr(fleet, name) for name in victims.split()]
    for daemon in daemons:
        daemon.kill()
    if ends_meanwhile:
        gate.finish()
    for daemon in daemons:
        daemon.start()
    gate.assert_whole_and_once()
    assert_followed_whole(follower)


def test_run_reconnects_and_prints_its_results(fleet):
    gate = Gate(fleet)
    run = fleet.start_cli("run", fleet.write("job.yaml", gate.job))
    assert b"before\n" in iter(run.stderr.readline, b"")
    fleet.server.kill()
    gate.finish()
    assert b"lost the link" in run.stderr.readline()
    fleet.server.start()
    news = (b"the link is back", b"case 1: agent box is offline", b"job 1 (work/job) succeeded")
    rest = [line for line in run.stderr if not line.startswith(news)]
    assert b"before\n" + b"".join(rest) == gate.LOG
    assert b"score" in run.stdout.read() and run.wait() == 0


@pytest.mark.parametrize("fault", ["cut", "freeze"])
def test_a_run_outlives_a_partition(server, make_proxy, fault):
    proxy = make_proxy(server.port)
    server.start_agent(access=proxy.access(server.agent_access, server.root / "a.access"))
    gate = Gate(server).submit()
    access = proxy.access(server.admin_access, server.root / "b.access")
    follower = start_follower(server, env={"BENCHLANE_ACCESS": str(access)})
    getattr(proxy, fault)()
    gate.finish()
    # Frozen, only keepalive pings can tell.
    server.wait_for_agent("box", "offline")
    assert server.status()["state"] == "running"
    proxy.heal()
    gate.assert_whole_and_once()
    assert_followed_whole(follower)


def test_run_and_status_say_when_the_agent_has_gone_quiet(fleet):
    gate = Gate(fleet)
    run = fleet.start_cli("run", fleet.write("job.yaml", gate.job))
    assert b"before\n" in iter(run.stderr.readline, b"")
    fleet.box_agent.kill()
    assert b"agent box is offline" in run.stderr.readline()
    assert "lost if it is away for 10m" in fleet.reason()


def test_a_run_outlives_a_paused_agent(fleet):
    gate = Gate(fleet).submit()
    fleet.box_agent.send(signal.SIGSTOP)
    gate.finish()
    assert fleet.status()["state"] == "running"
    fleet.box_agent.send(signal.SIGCONT)
    gate.assert_whole_and_once()


def test_a_server_paused_past_the_lease_loses_no_run(box):
    box.start_server("--lease", "3s")
    box.start_agent()
    gate = Gate(box).submit()
    box.server.send(signal.SIGSTOP)
    assert "does not answer" in box.cli("jobs", code=4).stderr  # That takes over three leases.
    box.server.send(signal.SIGCONT)
    gate.assert_whole_and_once()


@pytest.mark.parametrize("jump", ["+400d", "-400d"])
def test_a_clock_jump_ends_no_lease_or_timeout_and_enters_no_time(box, jump):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    offset = box.root / "offset"
    offset.write_text("+0\n")
    env = {
        "LD_PRELOAD": str(library),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    box.start_server(env=env)
    box.start_agent(env=env)
    gate = Gate(box, "timeout: 1h").submit()
    offset.with_name("next").write_text(jump + "\n")
    offset.with_name("next").replace(offset)
    gate.assert_whole_and_once()
    status = box.status()
    assert status["finished_at"][:4] != status["created_at"][:4]
    assert 0 < box.values("wall_time")[0] < 3600


MOVING = """
    source: none
    repeat: 3
    run: |
      echo "score: $SCORE"; echo $$ >> {root}/starts-$SCORE
      until [ $BENCHLANE_REPEAT != 2 ] || [ -e {root}/open-$SCORE ]; do sleep 0.02; done
    metrics: {{score: {{after: "score:", across: mean}}}}
    """


def starts(box, score):
    path = box.root / f"starts-{score}"
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


@pytest.mark.parametrize("late_result", [False, True])
def test_an_absent_agents_case_moves_and_mixes_no_lanes(box, late_result):
    box.start_server("--lease", "3s")
    first = box.start_agent("first", env={"SCORE": "1"})
    job = box.submit(MOVING.format(root=box.root))
    wait_for(lambda: len(starts(box, 1)) == 3)
    first.kill()
    if late_result:
        (box.root / "open-1").touch()
    wait_for(lambda: "first was away" in box.reason())
    box.start_agent("second", env={"SCORE": "100"})
    wait_for(lambda: len(starts(box, 100)) == 3)

    first.start()
    wait_for(lambda: not list((first.state / "tasks").iterdir()), "the lost run to be dropped")
    assert not is_alive(starts(box, 1)[2])
    (box.root / "open-100").touch()
    row = box.json("wait", job)[0]
    assert (row["value"], row["n"], row["agent"]) == (100, 3, "second")
    runs = box.status()["runs"]
    assert [(a["agent"], a["state"]) for a in runs[2]["attempts"]] == [
        ("first", "lost"),
        ("second", "succeeded"),
    ]
    assert [run["superseded"] for run in runs] == [True, True, False, False, False]


def test_a_reboot_loses_the_run_at_once(fleet):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("showing the agent another boot id needs root")
    gate = Gate(fleet).submit()
    for pid in set(fleet.processes()) - {fleet.server.process.pid}:
        os.kill(pid, signal.SIGSTOP)
    for pid in set(fleet.processes()) - {fleet.server.process.pid}:
        os.kill(pid, signal.SIGKILL)
    agent, boot_id = fleet.box_agent, fleet.write("boot_id", "another boot\n")
    agent.wait()
    script = f'mount --bind {boot_id} /proc/sys/kernel/random/boot_id && exec "$@"'
    agent.argv = ["unshare", "--mount", "sh", "-c", script, "sh", *agent.argv]
    agent.start()
    gate.wait_for_starts(2)
    gate.open()
    fleet.cli("wait")
    attempts = fleet.status()["runs"][0]["attempts"]
    assert [attempt["reason"] for attempt in attempts] == ["agent box rebooted", None]


def test_a_killed_supervisor_costs_an_attempt_until_the_budget_is_spent(fleet):
    gate = Gate(fleet).submit()
    for attempt in (1, 2, 3):
        gate.wait_for_starts(attempt)
        assert not any(map(is_alive, gate.pids()[:-1]))
        os.kill(parent_of(gate.pids()[-1]), signal.SIGKILL)
    assert "lost 3 times; last: its supervisor died" in fleet.cli("wait", code=1).stdout
    assert fleet.status()["runs"][0]["state"] == "lost"
    assert fleet.json("results") == []
    assert not any(map(is_alive, gate.pids()))


def test_losing_the_process_that_forks_supervisors_costs_no_attempt(fleet):
    gate = Gate(fleet).submit()
    gate.wait_for_starts(1)
    supervisor = parent_of(gate.pids()[0])
    folder = Path(f"/proc/{supervisor}/cmdline").read_text().split("\0")[2]
    assert Path(folder, "launch").is_file()
    spawner = parent_of(supervisor)
    assert Path(f"/proc/{spawner}/comm").read_text() == "benchlane-spawn\n"
    os.kill(spawner, signal.SIGKILL)
    wait_for(lambda: not is_alive(spawner))
    gate.open()
    fleet.cli("wait")
    fleet.cli("run", "--", "true")
    for job in (1, 2):
        assert [len(run["attempts"]) for run in fleet.status(job)["runs"]] == [1]


def test_a_removed_agent_stops_its_run_and_the_case_moves(fleet):
    gate = Gate(fleet).submit()
    fleet.cli("agents", "remove", "box")
    assert fleet.box_agent.wait() == 4
    wait_for(lambda: not is_alive(gate.pids()[0]))
    fleet.start_agent("other")
    gate.open()
    assert fleet.json("wait")[0]["agent"] == "other"


def test_an_agent_does_not_obey_an_empty_replacement_server(fleet):
    gate = Gate(fleet).submit()
    fleet.server.kill()
    saved = fleet.data.rename(fleet.root / "saved")
    fleet.data.mkdir()
    for name in ("server.key", "server.crt"):
        (fleet.data / name).write_bytes((saved / name).read_bytes())
    fleet.server.start()
    assert fleet.box_agent.wait() == 4
    wait_for(fleet.admin_access.exists)
    fleet.box_agent.start()  # Now with the replacement's own agent.access.
    assert fleet.box_agent.wait() == 4
    assert "another server's database" in fleet.box_agent.output()

    fleet.server.kill()
    fleet.data.rename(fleet.root / "replacement")
    saved.rename(fleet.data)
    fleet.server.start()
    fleet.box_agent.start()
    gate.assert_whole_and_once()
