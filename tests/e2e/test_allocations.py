"""Agents that live in a cluster manager's allocation. tests/optional has a real Slurm."""

import os
import signal
import subprocess

import pytest
from api import call
from harness import ASCEND, BIN, NVIDIA, Gate, is_alive, wait_for


def attempts_of(box):
    return [attempt for run in box.status()["runs"] for attempt in run["attempts"]]


def test_it_takes_only_what_fits_its_time_and_says_why(server):
    server.start_agent("box", "--allocation", "p/1", "--time-left", "1h")
    long = server.submit("{source: none, run: echo, timeout: 20m, repeat: 3}")
    reason = server.reason(long)
    assert "add up to 1h00m and agent box has 5" in reason and "shorter `timeout`" in reason
    server.run("{source: none, run: echo, timeout: 20m, repeat: 2}")
    assert server.status(long)["state"] == "queued"
    server.start_agent("standing")
    server.cli("wait", long)
    assert {run["agent"] for run in server.status(long)["runs"]} == {"standing"}


def test_an_idle_agent_leaves_and_is_forgotten_but_its_results_stay(server):
    gate = Gate(server)
    server.submit(gate.job)
    agent = server.start_agent("box", "--idle-exit", "1s", wait=False)
    gate.assert_whole_and_once()
    assert agent.wait() == 0 and "idle for 1s" in agent.output()
    wait_for(lambda: server.json("agents") == [], "it to be forgotten")
    assert server.json("results", "--metric", "score")[0]["agent"] == "box"


@pytest.mark.parametrize("trap", ["", "setup: trap 'echo score:1; exit 0' TERM"])
def test_a_run_that_the_end_of_its_allocation_reaches_first_is_lost(server, trap):
    agent = server.start_agent("box", "--allocation", "p/1")
    gate = Gate(server, trap).submit()
    agent.send(signal.SIGSTOP)
    os.kill(gate.pids()[0], signal.SIGTERM)
    wait_for(lambda: list(agent.state.glob("tasks/*/outcome")), "the outcome")
    agent.send(signal.SIGTERM)
    agent.send(signal.SIGCONT)
    assert agent.wait() == 0
    wait_for(lambda: server.json("agents") == [], "it to be forgotten")
    assert [attempt["state"] for attempt in attempts_of(server)] == ["lost"]
    assert "the allocation of agent box ended" in server.reason()
    server.start_agent("next")
    gate.open()
    server.cli("wait", "last")
    assert server.values("score") == [7]


def test_it_ends_its_runs_before_it_goes(server):
    agent = server.start_agent("box", "--allocation", "p/1")
    gate = Gate(server).submit()
    assert agent.kill(signal.SIGTERM) == 0
    assert not is_alive(gate.pids()[0])
    assert server.status()["cases"][0]["state"] == "queued"


def test_it_leaves_when_its_time_is_up_and_fails_if_it_finds_no_server(server):
    agent = server.start_agent("box", "--allocation", "p/1", "--time-left", "1s", wait=False)
    assert agent.wait() == 0 and "its allocation has ended" in agent.output()
    server.server.kill()
    agent = server.start_agent("lone", "--allocation", "p/2", "--orphan-exit", "1ms", wait=False)
    assert agent.wait() == 4 and "no link to the server" in agent.output()


@pytest.mark.parametrize(
    ("env", "held", "offered"),
    [
        ({**NVIDIA, "CUDA_VISIBLE_DEVICES": "0,1"}, 0, []),
        (ASCEND, 2, []),
        (ASCEND, 8, list(range(8))),
        ({**NVIDIA, "CUDA_VISIBLE_DEVICES": "2,5"}, 1, [2, 5]),
    ],
)
def test_it_offers_only_devices_that_are_known_to_be_its_own(server, env, held, offered):
    flags = ["--allocation", "p/1", "--allocated-devices", held, "--cpu-slots", 0]
    server.start_agent("box", *flags, env=env)
    agent = server.agent()
    assert [device["index"] for device in agent["devices"]] == offered
    assert any(f"the allocation holds {held}" in note for note in agent["notes"]) == (not offered)


def test_the_queue_is_listed_by_demand_and_only_agents_speak_for_a_pool(server, protos):
    pool = protos.pool_pb2
    server.submit("{source: none, run: echo, matrix: {n: [1, 2, 3]}, timeout: 1m, warmup: 1}")
    server.submit("{source: none, run: echo, resources: {vendor: nvidia, devices: 4}}")
    reply = call(server.admin_access, "PoolService/ListDemand")[1]
    demands = pool.ListDemandResponse.FromString(reply).demands
    assert [(d.first_job_id, d.cases, d.resources.devices, d.longest_ms) for d in demands] == [
        (1, 3, 1, 120_000),
        (2, 1, 4, 12 * 3_600_000),
    ]
    note = pool.SyncPoolRequest(pool="p", notes={demands[1].key: "soon\x1b"}, lasts_ms=600_000)
    sent = note.SerializeToString()
    assert call(server.admin_access, "PoolService/SyncPool", sent)[0] == "PERMISSION_DENIED"
    assert call(server.agent_access, "PoolService/ListDemand")[0] == "PERMISSION_DENIED"
    assert call(server.agent_access, "PoolService/SyncPool", sent)[0] == "OK"
    assert "; soon\\" in server.reason(2) and "soon" not in server.reason(1)


def test_bad_flags_are_refused(box):
    for flags, words in (
        (["--time-left", "1h"], "requires --allocation"),
        (["--allocation", "a\nb"], "printable"),
        (["--allocation", "1", "--time-left", "30"], "--time-left"),
    ):
        refused = subprocess.run([BIN / "benchlane-agent", *flags], capture_output=True, text=True)
        assert (refused.returncode, words in refused.stderr) == (2, True)
    slurm = ["slurm", "--partition", "p"]
    for flags, words in (
        ([], "sinfo is not on the PATH"),
        (["--gres", "gpu:0"], "such as gpu:8"),
        (["--cpu-slots", "0"], "could run nothing"),
        (["--cpu-slots", "4", "--cpus", "2"], "more than --cpus"),
        (["--label", "x"], "NAME=VALUE"),
    ):
        assert words in box.cli(*slurm, *flags, env={"PATH": str(box.work)}, code=2).stderr
