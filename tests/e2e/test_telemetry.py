"""Telemetry, interference and device faults, from the stand-in drivers to the client."""

import ctypes
import os
import signal
import time

import pytest
from harness import ASCEND, BUILD, Gate, is_alive, wait_for
from rig import Rig, read_name, write_tree

TWO_MODELS = {"FAKE_NVML_MODELS": "A100,H100"}
OWN_DEVICE = 'setup: mkdir -p "$HOME/dev"; exec 9> "$HOME/dev/nvidia0"'


def finish(gate):
    """The attempts of its one run."""
    gate.open()
    gate.box.cli("wait", "last")
    (run,) = gate.box.status()["runs"]
    return run["attempts"]


def metrics(server):
    return {row["metric"]: row["value"] for row in server.json("results", "last")}


def notes(server):
    return " ".join(server.status()["runs"][0]["notes"])


def wait_out_a_pause():
    """The agent calls three seconds without a sample a pause, so that much time must pass."""
    since = time.monotonic()
    wait_for(lambda: time.monotonic() - since > 3.2)


@pytest.mark.parametrize("gpm", ["", "1"], ids=["ampere", "hopper"])
def test_a_run_brings_its_figures_and_a_timeline(server, gpm):
    rig = Rig(server, FAKE_NVML_GPM=gpm, FAKE_NVML_REASONS="0x4")
    gate = Gate(server, f"{OWN_DEVICE}\n            resources: {{devices: 2}}").submit()
    rig.set("FAKE_NVML_PROCESSES", f"0:{gate.pids()[0]}:1,1:{gate.pids()[0]}:2000")
    rig.wait_for_sweeps(3)
    rig.set("FAKE_NVML_PROCESSES", "")
    rig.wait_for_sweeps(20)
    (attempt,) = finish(gate)
    assert (attempt["disturbances"], notes(server)) == ([], "")

    found = metrics(server)
    assert (found["device_memory"], found["device_utilisation"]) == (2101, 60.5)
    assert found["energy"] == pytest.approx(2 * 250 * found["wall_time"], rel=0.1)
    activity = {name: value for name, value in found.items() if name.endswith("_activity")}
    expected = {"tensor_activity": 15, "fp16_activity": 39, "fp32_activity": 36} if gpm else {}
    assert activity == pytest.approx(expected)
    timeline = server.json("telemetry", "last", "--timeline")
    assert len(timeline) >= 2 * 20
    assert {(row["device"], row["temperature_c"], row["throttle"]) for row in timeline} == {
        ("nvidia:0", 50, "power cap"),
        ("nvidia:1", 51, "power cap"),
    }


def test_what_setup_did_and_a_driver_withholds_is_left_out(server):
    lacking = ["nvmlDeviceGetUtilizationRates", "nvmlDeviceGetTotalEnergyConsumption"]
    rig = Rig(server, FAKE_NVML_FAIL=",".join(f"{name}=3" for name in lacking))
    waiting, go = server.root / "waiting", server.root / "go"
    gate = Gate(server, f"setup: touch {waiting}; until [ -e {go} ]; do sleep 0.02; done")
    server.submit(gate.job)
    wait_for(waiting.exists)
    for extra_mb, reasons in [(50000, 0x40), (0, 0)]:
        rig.set("FAKE_NVML_EXTRA_MB", extra_mb)
        rig.set("FAKE_NVML_REASONS", reasons)
        rig.wait_for_sweeps(1)
    go.touch()
    gate.wait_for_starts(1)
    rig.wait_for_sweeps(2)
    assert len(finish(gate)) == 1
    (use,) = server.json("telemetry", "last")
    assert (use["peak_memory_mb"], use["mean_utilisation_pct"]) == (100, None)
    assert use["energy_estimated"]
    assert "device_utilisation" not in metrics(server)


@pytest.mark.parametrize("release", ["470", "535"])
def test_an_older_driver_with_missing_symbols_is_read_too(server, release):
    rig = Rig(server, library={"LD_LIBRARY_PATH": str(BUILD / f"tests/fakes/nvidia-{release}")})
    resident = rig.start_intruder()
    # The second record is misread if the size of the first is.
    rig.set("FAKE_NVML_PROCESSES", f"1:4194999:1,1:{resident}:1")
    rig.wait_for_problem(1, f"process {resident} (sleep)")
    gate = Gate(server).submit()
    rig.wait_for_sweeps(2)
    finish(gate)
    (use,) = server.json("telemetry", "last")
    assert (use["mean_utilisation_pct"], use["peak_temperature_c"]) == (60, 50)


def test_a_device_with_an_intruder_waits_until_that_has_gone(server):
    rig = Rig(server, **TWO_MODELS)
    intruder = rig.start_intruder()
    rig.set("FAKE_NVML_PROCESSES", f"0:{intruder}:500")
    rig.wait_for_problem(0, f"in use by process {intruder} (sleep) of user ")
    assert rig.devices()[1]["problem"] is None
    server.submit("{resources: {model: A100}, run: 'true'}")
    assert f"process {intruder}" in server.reason()
    rig.set("FAKE_NVML_PROCESSES", "")
    server.cli("wait", "last")
    rig.set("FAKE_NVML_EXTRA_MB", "0,30000")
    rig.wait_for_problem(1, "memory is in use")


def test_a_resident_that_the_admin_allows_is_no_intruder(server):
    rig = Rig(server, "--ignore-process", "Xorg,sleep", FAKE_NVML_COUNT="1")
    rig.set("FAKE_NVML_PROCESSES", f"0:{rig.start_intruder()}:5000:g")
    gate = Gate(server).submit()
    rig.wait_for_sweeps(1)
    assert [attempt["disturbances"] for attempt in finish(gate)] == [[]]


def test_a_run_that_meets_an_intruder_is_repeated(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    gate = Gate(server).submit()
    intruder = rig.start_intruder()
    rig.set("FAKE_NVML_PROCESSES", f"0:{intruder}:500")
    rig.wait_for_problem(0, "in use")
    rig.set("FAKE_NVML_PROCESSES", "")
    rig.wait_for_problem(0, None)
    first, second = finish(gate)
    (met,) = first["disturbances"]
    assert met.startswith(f"process {intruder} (sleep) of user ") and met.endswith("on GPU 0")
    assert second["disturbances"] == []
    assert not server.json("results", "last")[0]["disturbed"]


def test_a_runs_process_on_another_runs_device_is_foreign_there(server):
    rig = Rig(server, **TWO_MODELS)
    record = "on_interference: record\n            "
    gate = Gate(server, f"{OWN_DEVICE}\n            {record}resources: {{model: $model}}")
    server.submit(gate.job + "matrix: {model: [A100, H100]}\n")
    gate.wait_for_starts(2)
    stray = gate.pids()[0]
    rig.set("FAKE_NVML_PROCESSES", f"0:{stray}:1,1:{stray}:1")
    wait_for(lambda: not is_alive(stray))
    gate.open()
    server.cli("wait", "last", code=1)
    guilty, victim = sorted(server.status()["runs"], key=lambda run: run["disturbances"])
    assert f"process {stray} (bash) of another run" in victim["disturbances"][0]
    assert guilty["disturbances"] == []
    assert "which it was not given" in guilty["attempts"][0]["reason"]


def test_a_process_that_cannot_be_traced_is_only_noted(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    gate = Gate(server).submit()
    rig.set("FAKE_NVML_PROCESSES", "0:4194999:500")
    rig.wait_for_sweeps(2)
    assert [attempt["disturbances"] for attempt in finish(gate)] == [[]]
    assert "a process that the agent cannot see" in notes(server)


def test_a_listed_process_that_cannot_be_the_runs_disturbs_it_in_a_container_too(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    gate = Gate(server, "on_interference: record").submit()
    other = server.start(["sleep", "infinity"]).pid
    rig.set("FAKE_NVML_PROCESSES", f"0:{other}:500")
    rig.wait_for_sweeps(2)
    assert f"process {other} " in finish(gate)[0]["disturbances"][0]


def test_throttling_between_two_samples_is_noticed(server):
    rig = Rig(server, period="1h", FAKE_NVML_COUNT="1")
    server.run(f"run: echo 5000000 > {rig.settings}/FAKE_NVML_THERMAL_NS")
    attempts = server.status()["runs"][0]["attempts"]
    assert [each["disturbances"] for each in attempts] == [["GPU 0 was throttled (thermal)"], []]
    assert "device_memory" not in metrics(server)


@pytest.mark.parametrize(
    ("rule", "attempts"), [("interference_budget: 2", 3), ("on_interference: record", 1)]
)
def test_a_result_says_when_it_holds_a_disturbed_run(server, rule, attempts):
    Rig(server, FAKE_NVML_REASONS="0x88")
    printed = server.run(f"{{run: 'true', {rule}}}")
    (run,) = server.status()["runs"]
    assert len(run["attempts"]) == attempts
    assert run["disturbances"] == ["GPU 0 was throttled (power brake, hardware slowdown)"]
    assert server.json("results", "last")[0]["disturbed"] == ("budget" in rule)
    assert "1 of 1 run met interference" in printed.stdout


@pytest.mark.parametrize(("loss", "next_index"), [("FAKE_NVML_LOST", 1), ("FAKE_NVML_GONE", 0)])
def test_a_run_on_a_lost_gpu_is_stopped_and_moves(server, loss, next_index):
    rig = Rig(server)
    gpus = [device["id"] for device in rig.devices()]
    gate = Gate(server, "setup: echo on $CUDA_VISIBLE_DEVICES").submit()
    rig.set(loss, 0)
    gate.wait_for_starts(2)
    lost, moved = finish(gate)
    assert lost["state"] == "lost" and "GPU 0 failed: the GPU is lost" in lost["reason"]
    assert moved["disturbances"] == []
    assert server.log(server.status()["runs"][0]).startswith(b"on %d\n" % next_index)
    assert {(d["id"], d["health"]) for d in rig.devices()} == {
        (gpus[0], "critical"),
        (gpus[1], "ok"),
    }
    rig.set(loss, "")
    wait_for(lambda: [(d["id"], d["problem"]) for d in rig.devices()] == [(i, None) for i in gpus])


def test_an_agent_starts_beside_a_lost_gpu(server):
    rig = Rig(server, FAKE_NVML_LOST="0")
    rig.wait_for_problem(0, "lost")
    server.run("run: test $CUDA_VISIBLE_DEVICES = 1")


def test_a_driver_that_hangs_or_crashes_takes_out_only_its_devices(server):
    rig = Rig(server, "--driver-timeout", "500ms")
    gate = Gate(server).submit()
    rig.wait_for_sweeps(2)
    (hung,) = rig.helpers()
    rig.set("FAKE_NVML_HANG", 1)
    rig.wait_for_problem(1, "a device driver does not answer")
    server.run("{resources: {vendor: cpu}, run: 'true'}")
    wait_out_a_pause()
    gate.open()
    server.cli("wait", gate.id)
    assert "not watched for" in server.status(gate.id)["runs"][0]["notes"][0]
    assert server.values("device_memory", gate.id) == []
    assert hung not in rig.helpers()

    rig.set("FAKE_NVML_CRASH", 1)
    rig.set("FAKE_NVML_HANG", "")
    rig.wait_for_problem(1, "a device driver crashed")
    rig.set("FAKE_NVML_CRASH", "")
    rig.wait_for_problem(1, None)


def test_helpers_that_cannot_be_reaped_do_not_pile_up(server):
    """A process that is traced stays after its death, as one stuck in a driver would."""
    ptrace_seize = 0x4206
    rig = Rig(server)
    stuck = []
    while len(stuck) < 3:
        (helper,) = wait_for(rig.helpers)
        if ctypes.CDLL(None).ptrace(ptrace_seize, helper, None, None) != 0:
            pytest.skip("tracing a process is not allowed here")
        os.kill(helper, signal.SIGKILL)
        stuck.append(helper)
        wait_for(lambda: not is_alive(stuck[-1]))
    rig.wait_for_problem(0, "cannot be killed")
    assert rig.helpers() == []
    for helper in stuck:
        os.waitpid(helper, 0)
    rig.wait_for_problem(0, None)


def test_telemetry_outlives_the_agent(server):
    rig = Rig(server, FAKE_NVML_COUNT="1")
    gate = Gate(server, OWN_DEVICE).submit()
    rig.set("FAKE_NVML_PROCESSES", f"0:{gate.pids()[0]}:2000")
    rig.wait_for_sweeps(2)
    rig.agent.kill()
    wait_for(lambda: not rig.helpers(), "the helper to end with its agent")
    wait_out_a_pause()
    rig.set("FAKE_NVML_PROCESSES", f"0:{gate.pids()[0]}:1000")
    rig.agent.start()
    rig.wait_for_sweeps(3)
    assert [attempt["disturbances"] for attempt in finish(gate)] == [[]]
    assert "(the agent was restarted)" in notes(server)
    timeline = server.json("telemetry", "last", "--timeline")
    assert {2100, 1100} <= {row["memory_used_mb"] for row in timeline}
    found = metrics(server)
    assert found["energy"] == pytest.approx(250 * found["wall_time"], rel=0.1)
    assert "device_memory" not in found


def test_ascend_chips_are_read_by_their_sparse_ids_and_share_a_meter(server):
    rig = Rig(server, library=ASCEND, FAKE_DCMI_COUNT="4")
    intruder = rig.start_intruder()
    rig.set("FAKE_DCMI_PROCESSES", f"0:{intruder}:100")
    rig.set("FAKE_DCMI_HEALTH", "0,3,0,1")
    rig.wait_for_problem(0, f"process {intruder}")
    rig.wait_for_problem(1, "Critical")
    gate = Gate(server, "resources: {devices: 2}").submit()
    rig.wait_for_sweeps(2)
    finish(gate)
    uses = server.json("telemetry", "last")
    assert [(use["device"], use["mean_utilisation_pct"]) for use in uses] == [
        ("ascend:2", 42),
        ("ascend:3", 43),
    ]
    found = metrics(server)
    assert found["energy"] == pytest.approx(150 * found["wall_time"])


def test_watching_shows_live_readings(server):
    rig = Rig(server)
    watcher = server.start_cli("agents", "--watch", text=True)
    assert any("nvidia:1" in line and "61%" in line for line in watcher.stdout)
    rig.set("FAKE_NVML_EXTRA_MB", 600)
    assert any("701 MiB" in line for line in watcher.stdout)
    watcher.send_signal(signal.SIGINT)


def test_a_machine_without_accelerators_keeps_no_helper_and_records_contention(fleet):
    busy = fleet.start(["sh", "-c", "while :; do :; done"])
    fleet.run("run: sleep 0.8")
    busy.kill()
    met = fleet.status()["runs"][0]["attempts"][0]["contention"]
    assert met["others_cpus"] > 0.1 and not met["pinned"]
    assert "benchlane-probe" not in map(read_name, fleet.processes())


@pytest.mark.parametrize(
    ("flags", "devices", "pinned"), [([], 1, True), ([], 2, False), (["--no-pin"], 1, False)]
)
def test_a_run_is_pinned_near_its_devices(server, flags, devices, pinned):
    *others, near = cpus = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("needs two CPUs")
    root = write_tree(
        server.root / "host",
        {
            "sys/bus/pci/devices/0000:1a:00.0/numa_node": 0,
            "sys/bus/pci/devices/0000:1b:00.0/numa_node": 1,
            "sys/devices/system/node/node0/cpulist": f"{near},1023",
            "sys/devices/system/node/node1/cpulist": ",".join(map(str, others)),
        },
    )
    Rig(server, "--host-root", root, *flags, FAKE_NVML_COUNT=str(devices))
    server.run(f"{{resources: {{devices: {devices}}}, run: nproc}}")
    (run,) = server.status()["runs"]
    assert int(server.log(run)) == (1 if pinned else len(cpus))
    assert run["attempts"][0]["contention"]["pinned"] == pinned
