"""However a run ends, all that it started ends too."""

import ctypes
import os

import pytest
from harness import is_alive, read_pid, wait_for

PTRACE_SEIZE = 0x4206
WAIT_ALL = 0x40000000


def with_daemon(box, then, keys=""):
    """A job that starts a daemon, in a session of its own and with an empty environment."""
    return f"""
        run: |
          (setsid env -i /bin/sh -c 'echo $$ > {box.root}/daemon; exec sleep 300' &)
          until [ -s {box.root}/daemon ]; do sleep 0.02; done
          {then}
        {keys}
        """


@pytest.mark.parametrize(
    ("then", "keys", "state", "reason"),
    [
        ("true", "", "succeeded", None),
        ("kill 0", "", "failed", "killed by SIGTERM"),
        (
            "while :; do echo busy; sleep 0.1; done",
            "timeout: 2s",
            "timed_out",
            "timed out after 2s",
        ),
        ("sleep 300", "silence: 2s", "timed_out", "printed nothing for 2s"),
        ("sleep 300", "timeout: 2s\n        on_timeout: succeed", "succeeded", None),
    ],
    ids=["exit", "kill-0", "timeout", "silence", "timeout-succeeds"],
)
def test_a_daemonised_child_ends_with_its_run(fleet, then, keys, state, reason):
    fleet.run(with_daemon(fleet, then, keys), code=0 if state == "succeeded" else 1)
    (run,) = fleet.status()["runs"]
    assert (run["state"], run["reason"]) == (state, reason)
    assert not is_alive(read_pid(fleet.root / "daemon"))


def test_cancel_ends_a_tree_that_ignores_sigterm(fleet):
    then = f"trap '' TERM; echo $$ > {fleet.root}/main; sleep 300"
    fleet.submit(with_daemon(fleet, then))
    pids = [read_pid(fleet.root / name) for name in ("daemon", "main")]
    fleet.cli("cancel", "last")
    fleet.cli("wait", code=1)
    assert [run["state"] for run in fleet.status()["runs"]] == ["cancelled"]
    assert not any(map(is_alive, pids))


def test_a_timeout_holds_while_the_agent_is_dead(fleet):
    fleet.submit(with_daemon(fleet, "sleep 300", "timeout: 2s"))
    daemon = read_pid(fleet.root / "daemon")
    fleet.box_agent.kill()
    wait_for(lambda: not is_alive(daemon))
    fleet.box_agent.start()
    assert "timed out" in fleet.cli("wait", code=1).stdout


def test_output_written_on_sigterm_is_kept(fleet):
    fleet.submit("run: trap 'echo saving; exit' TERM; echo ready; sleep 300 & wait")
    wait_for(lambda: fleet.cli("logs").stdout)
    fleet.cli("cancel", "last")
    fleet.cli("wait", code=1)
    assert fleet.cli("logs").stdout == "ready\nsaving\n"


def test_a_survivor_keeps_its_device_out_of_service(server):
    server.start_agent()
    server.submit(with_daemon(server, f"until [ -e {server.root}/open ]; do sleep 0.02; done"))
    daemon = read_pid(server.root / "daemon")
    # A traced process cannot be reaped until its tracer lets go, like one stuck in a driver.
    if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, daemon, None, None) != 0:
        pytest.skip("ptrace is not allowed here")
    (server.root / "open").touch()
    server.cli("wait")
    wait_for(lambda: server.agent()["devices"][0]["problem"])
    assert f"process {daemon} (sleep)" in server.cli("agents").stdout
    server.submit("run: 'true'")
    assert "is out of service" in server.reason()

    while not os.WIFSIGNALED(os.waitpid(daemon, WAIT_ALL)[1]):
        pass
    server.cli("wait")
    assert server.agent()["devices"][0]["problem"] is None
