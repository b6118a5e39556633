"""Machines and launchers as they come: desktops, WSL2, GH200, shared homes and Git LFS."""

import os
import shutil
import subprocess

import pytest
from harness import BIN, Gate, wait_for
from rig import Rig, write_tree
from test_telemetry import OWN_DEVICE, finish, notes


def doubts(box):
    return [doubt["text"] for doubt in box.json("results", "last")[0]["doubts"]]


def test_torchrun_starts_a_worker_for_each_device_of_one_node(fleet):
    fleet.write("worker.py", "import os; print('workers:', os.environ['WORLD_SIZE'])")
    job = """
        resources: {devices: 2}
        run: /usr/bin/python3 -m torch.distributed.run --redirects 1 --tee 1 worker.py
        metrics: {workers: {after: "workers:"}}
        """
    fleet.run(job)
    assert fleet.values("workers") == [2]


@pytest.mark.parametrize("resources", ["{}", "{vendor: cpu}"])
def test_a_run_on_a_device_that_it_was_not_given_is_stopped_and_fails(server, resources):
    rig = Rig(server)
    gate = Gate(server, f"{OWN_DEVICE}\n            resources: {resources}").submit()
    rig.set("FAKE_NVML_PROCESSES", f"1:{gate.pids()[0]}:500")
    server.cli("wait", "last", code=1)
    assert server.reason().startswith("it worked on GPU 1, which it was not given; ")


@pytest.mark.parametrize(
    ("opened", "idle"), [("0", "1"), ("0", ""), ("01", "1")], ids=["unused", "screen", "opened"]
)
def test_a_run_that_leaves_a_device_idle_has_a_doubt(server, opened, idle):
    rig = Rig(server, FAKE_NVML_IDLE=idle)
    gate = Gate(server, f"{OWN_DEVICE}\n            resources: {{devices: 2}}").submit()
    rig.set("FAKE_NVML_PROCESSES", ",".join(f"{gpu}:{gate.pids()[0]}:500" for gpu in opened))
    rig.wait_for_sweeps(4)
    rig.set("FAKE_NVML_PROCESSES", "")
    rig.wait_for_sweeps(1)
    finish(gate)
    (doubt,) = doubts(server)
    assert "it left GPU 1 idle, of the 2 devices that it was given" in doubt


def test_a_desktop_is_a_doubt_and_a_renderer_that_computes_is_an_intruder(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    window, remote = rig.start_intruder(), rig.start_intruder()
    desktop = f"0:{window}:1500:g,0:{remote}:300:g,0:{remote}:300:c"
    rig.set("FAKE_NVML_PROCESSES", f"{desktop},0:{window}:1500:c")
    rig.wait_for_problem(0, f"in use by process {window}")
    rig.set("FAKE_NVML_PROCESSES", desktop)
    gate = Gate(server).submit()
    rig.wait_for_sweeps(2)
    assert [attempt["disturbances"] for attempt in finish(gate)] == [[]]
    assert "GPU 0 also drew for sleep" in doubts(server)[0]


def test_under_wsl2_what_windows_uses_keeps_no_job_waiting(server):
    host = write_tree(server.root / "host", {"dev/dxg": ""})
    rig = Rig(server, "--host-root", host, FAKE_NVML_COUNT="1", FAKE_NVML_EXTRA_MB="2800")
    assert rig.devices()[0]["problem"] is None
    rig.set("FAKE_NVML_PROCESSES", "0:4194999:-1:g")
    gate = Gate(server).submit()
    rig.wait_for_sweeps(2)
    assert [attempt["disturbances"] for attempt in finish(gate)] == [[]]
    assert notes(server) == "GPU 0 also drew for process 4194999"


@pytest.mark.parametrize("sign", [{"FAKE_NVML_NUMA": "1"}, {"FAKE_NVML_MODELS": "GH200 480GB"}])
def test_pages_that_stay_on_a_gpu_that_is_a_numa_node_keep_no_job_waiting(server, sign):
    rig = Rig(server, FAKE_NVML_COUNT="1", FAKE_NVML_EXTRA_MB="30000", **sign)
    assert rig.devices()[0]["problem"] is None
    server.run("run: 'true'")


def test_a_second_machine_with_the_same_home_gets_a_private_server_of_its_own(box):
    # To another PID namespace a lock's holder is process 0, as it is over NFS.
    apart = ["unshare", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("a PID namespace needs root")
    box.cli("run", "--", "true")
    log = (box.root / "home/local/server.log").read_text()
    other = box.start([*apart, BIN / "benchlane", "run", "--", "true"], stderr=subprocess.PIPE)
    assert b"started a private server" in other.communicate()[1] and other.returncode == 0
    assert (box.root / "home/local/server.log").read_text() == log
    assert (box.root / f"home/local-{os.uname().nodename}/server").exists()


def test_a_workdir_of_another_user_has_its_commit(server):
    if os.geteuid() != 0:
        pytest.skip("--user needs root")
    server.start_agent("box", "--user", "nobody")
    server.git("init", "-q")
    server.git("commit", "-q", "--allow-empty", "-m", "first")
    job = f"{{workdir: {server.work}, run: 'true'}}"
    server.run(job)
    assert server.json("results", "last")[0]["commit"] == server.git("rev-parse", "HEAD")
    (server.work / ".git/config").write_text("[broken")
    server.run(job)
    assert "it has no commit: " in notes(server)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="no git-lfs")
@pytest.mark.parametrize("pointers", [[], ["a.bin"], ["a.bin", "b.bin"]])
def test_both_sides_hold_each_file_of_git_lfs_alike(fleet, pointers):
    fleet.git("init", "-q", "-b", "main")
    fleet.git("lfs", "install", "--skip-repo")
    fleet.git("lfs", "track", "*.bin")
    for name in ("a.bin", "b.bin"):
        fleet.write(f"in/{name}", name * 1000)
    fleet.write("in/job.yaml", "{source: ., run: 'wc -c *.bin; cat *.txt', repeat: 1}")
    fleet.write("in/change.txt", "")
    fleet.git("add", ".")
    fleet.git("commit", "-qm", "first")
    fleet.write("in/more.txt", "")
    for name in pointers:
        fleet.write(f"in/{name}", fleet.git("show", f"HEAD:in/{name}") + "\n")
    fleet.cli("run", "in/job.yaml", "--against", "main", env={"GIT_LFS_SKIP_SMUDGE": "1"})
    before, after = (fleet.log(run) for run in fleet.status()["runs"])
    assert before == after and before.count(b"5000 ") == 2 - len(pointers)
    if not pointers:
        fleet.git("lfs", "install", "--skip-repo", "--skip-smudge")
        refusal = fleet.cli("run", "in/job.yaml", "--against", "main", code=2).stderr
        assert '"a.bin" is whole in your folder' in refusal


def test_sweeps_that_are_always_slow_leave_a_run_its_figures(server):
    rig = Rig(server, FAKE_NVML_COUNT="1", FAKE_NVML_SWEEP_MS="3200")
    gate = Gate(server)
    gate.submit()
    rig.wait_for_sweeps(1)
    wait_for(lambda: rig.journalled() >= 4)
    finish(gate)
    assert (notes(server), server.values("device_utilisation")) == ("", [60])
