"""`benchlane slurm` on a real Slurm of two nodes, with stand-in GPUs. slurm.sh runs this."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import box, server  # noqa: F401
from harness import BIN, NVIDIA, Daemon, Gate, is_alive, wait_for
from slurm_cluster import slurm_cluster


class Site:
    """A server, and a login node of a cluster."""

    def __init__(self, fleet, env):
        self.fleet = fleet
        self.env = {"SLURM_CONF": env["SLURM_CONF"], **NVIDIA}
        self.scratch = fleet.root / "scratch"
        self.scratch.mkdir()

    def watch(self, *flags, partition="main", idle="2s", env=None):
        argv = [BIN / "benchlane", "slurm", "--partition", partition, "--poll", "200ms"]
        flags = ["--idle", idle, "--scratch", self.scratch, *flags]
        watcher = Daemon(self.fleet, "slurm", [*argv, *flags], {**self.env, **(env or {})})
        wait_for(lambda: "watching" in watcher.output() or watcher.process.poll(), "the pool")
        assert watcher.process.poll() is None, watcher.output()
        return watcher

    def slurm(self, *argv):
        return subprocess.check_output(
            argv, env=self.fleet.environment(self.env), text=True
        ).split()

    def jobs(self, states="pending,running,completing"):
        return sorted(self.slurm("squeue", "-h", "-t", states, "-o", "%i"), key=int)

    def wait_until_empty(self):
        wait_for(lambda: not self.jobs() and not self.fleet.json("agents"), "all to leave")

    def states(self):
        return [each["state"] for run in self.fleet.status()["runs"] for each in run["attempts"]]


@pytest.fixture
def site(server, request):  # noqa: F811
    with slurm_cluster(**getattr(request, "param", {"nodes": 2, "gpus": 4})) as env:
        made = Site(server, env)
        yield made
        for child in server.children:
            if "slurm" in child.args:
                child.kill()
        for log in server.root.glob("home/slurm/*/logs/*"):
            print(f"--- {log.name}\n{log.read_text()}")


def test_agents_come_with_the_work_keep_to_their_gpus_and_leave(site):
    fleet = site.fleet
    # Both nodes have the same stand-in GPUs. Somebody else's job leaves node1 only the last two.
    site.slurm("sbatch", "-w", "node1", "--gres=gpu:2", "-o", "/dev/null", "--wrap", "sleep 600")
    wait_for(lambda: site.jobs("running"))
    others = site.jobs()
    site.watch("--gres", "gpu:2", "--cpus", "3", "--max-nodes", "2")
    held = fleet.root / "held"
    held.mkdir()
    # All four run at once, or none ends.
    fleet.run(f"""
        source: none
        timeout: 2m
        matrix: {{n: [1, 2, 3, 4, 5, 6]}}
        run: |
          [ -z "$SLURM_PROCID$SLURM_LOCALID" ]
          touch {held}/$SLURMD_NODENAME-$CUDA_VISIBLE_DEVICES
          until [ $(ls {held} | wc -l) -ge 4 ]; do sleep 0.05; done
        """)
    assert {file.name for file in held.iterdir()} == {"node1-2", "node1-3", "node2-0", "node2-1"}
    assert len(site.jobs("all")) == 3
    site.slurm("scancel", *others)
    site.wait_until_empty()
    assert len(site.jobs("completed")) == 2 and not list(site.scratch.iterdir())


def test_a_pool_without_gres_sees_no_gpu_and_its_flags_stay_text(site):
    text = f'it\'s $(touch {site.fleet.root}/a) `touch {site.fleet.root}/b`; "x"'
    site.watch("--label", f"note={text}", "--dir", site.fleet.root / "a b'$c", idle="1m")
    site.fleet.run("{source: none, run: echo, resources: {labels: {slurm: main}}}")
    (agent,) = site.fleet.json("agents")
    assert [device["vendor"] for device in agent["devices"]] == ["cpu"]
    assert agent["labels"] == {"note": text, "slurm": "main"}
    assert not list(site.fleet.root.glob("[ab]"))


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")
@pytest.mark.parametrize(
    "site", [{"cpus": os.cpu_count(), "extra": "TaskPlugin=task/affinity"}], indirect=True
)
def test_runs_stay_on_the_allocations_cpus(site):
    site.watch("--cpus", "1")
    site.fleet.run("{source: none, run: 'echo n=$(nproc)', metrics: {n: {after: n=}}}")
    assert site.fleet.values("n") == [1]


def test_a_case_of_two_nodes_gets_two_allocations(site):
    site.watch("--max-nodes", "2", idle="1m")
    site.fleet.run("{source: none, run: '[ $BENCHLANE_NODES = 2 ]', resources: {nodes: 2}}")
    assert len(site.jobs("all")) == 2


def cancel(site, job):
    site.slurm("scancel", job)


def reach_time_limit(site, job):
    site.slurm("scontrol", "update", f"job={job}", "EndTime=now+2")


def kill_agent(site, job):
    (lock,) = site.scratch.glob("*/lock")
    for pid in site.fleet.processes():
        if f"--state={lock.parent}".encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("ending", [cancel, reach_time_limit, kill_agent])
def test_a_run_whose_allocation_ends_is_lost_and_tried_again(site, ending):
    site.watch(partition="short")
    # As a trainer that saves a checkpoint would, it takes SIGTERM for a normal end.
    job = "timeout: 20m\n            setup: trap 'echo score:1; exit 0' TERM"
    gate = Gate(site.fleet, job).submit()
    (first,) = site.jobs()
    ending(site, first)
    gate.wait_for_starts(2)
    assert not is_alive(gate.pids()[0])
    gate.open()
    site.fleet.cli("wait", "last")
    assert site.states() == ["lost", "succeeded"]
    assert site.fleet.values("score") == [7]
    site.wait_until_empty()


def test_the_default_timeout_fits_no_short_partition_and_the_user_is_told(site):
    watcher = site.watch(partition="short")
    long = site.fleet.submit("{source: none, run: echo}")
    wait_for(lambda: "add up to 12h00m" in site.fleet.reason(long), "the reason")
    assert "room for 28m00s; set a shorter `timeout`" in site.fleet.reason(long)
    assert f"job {long} waits" in watcher.output() and not site.jobs("all")
    site.fleet.run("{source: none, run: echo, timeout: 28m}")
    assert site.fleet.status(long)["state"] == "queued" and len(site.jobs("all")) == 1


def test_a_restart_adopts_its_allocations_and_a_needless_one_is_cancelled(site):
    site.slurm("scontrol", "update", "node=node2", "state=drain", "reason=test")
    watcher = site.watch("--max-nodes", "2", env={"SQUEUE_PARTITION": "short"})
    gate = Gate(site.fleet).submit()
    second = site.fleet.submit("{source: none, run: echo}")
    wait_for(lambda: re.search(r"has job \d+ pending", site.fleet.reason(second)), "the reason")
    assert "--name" in site.fleet.cli("slurm", "--partition", "main", env=site.env, code=2).stderr
    running, pending = site.jobs()
    watcher.kill(signal.SIGINT)
    watcher.start()
    wait_for(lambda: f"adopted Slurm job {pending}" in watcher.output(), "the adoption")
    site.fleet.cli("cancel", second)
    wait_for(lambda: site.jobs("cancelled") == [pending], "the cancel")
    gate.open()
    site.fleet.cli("wait", gate.id)
    site.wait_until_empty()
    assert site.jobs("all") == [running, pending] and len(gate.pids()) == 1
    assert watcher.output().count("made the token") == 1


def test_agents_that_fail_to_start_cause_a_pause_and_show_their_log(site):
    watcher = site.watch("--agent-flag=--no-such-flag", "--max-nodes", "5")
    site.fleet.submit("{source: none, run: echo, matrix: {n: [1, 2]}}")
    wait_for(lambda: "pauses for 1m00s" in site.fleet.reason(), "the second pause")
    assert "--no-such-flag" in watcher.output()
    assert len(site.jobs("all")) == 3


def test_a_case_that_its_agents_cannot_serve_gets_one_try_and_holds_up_no_other(site):
    site.watch("--gres", "gpu:4", "--max-nodes", "2")
    job = "{source: none, run: echo, matrix: {n: [1, 2, 3]}, resources: {model: V100, devices: 4}}"
    odd = site.fleet.submit(job)
    wait_for(lambda: "its agents had " in site.fleet.reason(odd), "the pause")
    assert len(site.jobs("all")) == 1
    site.fleet.run("{source: none, run: echo}")


def test_what_slurm_or_the_server_would_refuse_is_refused_at_the_start(site):
    fleet = site.fleet
    for flags, env, words in (
        (["--partition", "mian"], {}, 'no partition "mian"; it has main, short'),
        (["--partition", "short", "--time", "1h"], {}, "allows 30m00s"),
        (["--partition", "main", "--gres", "gpu:9"], {}, "Slurm refuses such an allocation"),
        (["--partition", "main", "--sbatch", "account"], {}, "--sbatch=--account=ml"),
        (["--partition", "main", "--name", "../x"], {}, "letters, digits"),
        (["--partition", "main", "--dir", "100%j"], {}, "as a pattern"),
        (["--partition", "main", "--access", fleet.admin_access], {}, "has the role admin"),
        (["--partition", "main"], fleet.token("ann", "user"), "only an admin"),
        (["--partition", "main"], {"BENCHLANE_ACCESS": None}, "private server"),
    ):
        assert words in fleet.cli("slurm", *flags, env={**site.env, **env}, code=2).stderr
    assert not site.jobs("all")

    watcher = site.watch()
    fleet.cli("token", "revoke", re.search(r"made the token (\S+)", watcher.output())[1])
    assert watcher.wait() == 4
    again = fleet.cli("slurm", "--partition", "main", env=site.env, code=4)
    assert "if you are an admin, remove this file" in again.stderr
