"""`benchlane-agent doctor`, on made-up machines."""

import json
import os
import subprocess

import pytest
from harness import ASCEND, BIN, NO_ACCELERATORS, NVIDIA
from rig import write_tree

QUIET_HOST = {
    "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "performance",
    "sys/devices/system/cpu/intel_pstate/no_turbo": 1,
    "proc/meminfo": "SwapTotal:       0 kB",
    "proc/loadavg": "0.01 0.02 0.03 1/100 7",
    "dev/nvidia0": "",
}
NPU_SMI = """\
| npu-smi 24.1.0    Version: 24.1.0 |
| NPU  Name   | Health       | Power(W) Temp(C)                         |
| Chip Device | Bus-Id       | AICore(%) Memory-Usage(MB) HBM-Usage(MB) |
| {} 910B3    | OK           | 90.0 40                                  |
| 0  0        | 0000:C1:00.0 | 0  0 / 0  3000 / 65536                   |
"""


def doctor(box, *flags, host=None, code=0, **env):
    """Its findings by check."""
    root = write_tree(box.root / "host", {**QUIET_HOST, **(host or {})})
    argv = [BIN / "benchlane-agent", "doctor", "--format", "json", "--host-root", root, *flags]
    env = box.environment({**dict.fromkeys(NO_ACCELERATORS), **env})
    done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    findings = json.loads(done.stdout)
    assert all(f["advice"] for f in findings if f["status"] in ("warning", "broken"))
    return {finding["check"]: finding for finding in findings}


def having(status, findings):
    return {check for check, finding in findings.items() if finding["status"] == status}


def test_a_sound_machine_passes_and_nothing_changes(server):
    state = server.root / "new/state"
    audit = server.json("audit")
    findings = doctor(server, "--access", server.agent_access, "--state", state, **NVIDIA)
    assert having("warning", findings) <= {"disk"}
    assert having("ok", findings) >= {"nvidia_driver", "permissions", "server", "turbo", "ecc"}
    assert (server.json("agents"), server.json("audit")) == ([], audit)
    assert not state.parent.exists()


def test_settings_that_add_noise_are_warnings(box):
    host = {
        "sys/devices/system/cpu/cpu1/cpufreq/scaling_governor": "powersave",
        "sys/devices/system/cpu/intel_pstate/no_turbo": 0,
        "proc/meminfo": "SwapTotal: 2097152 kB",
        "proc/loadavg": "900.00 1 1 1/100 7",
    }
    faults = {"FAKE_NVML_REASONS": "0x20", "FAKE_NVML_PROCESSES": "1:4194999:9"}
    findings = doctor(box, host=host, **NVIDIA, **faults, FAKE_NVML_UNTUNED="1")
    assert having("warning", findings) == {
        *("cpu_governor", "turbo", "swap", "load", "in_use"),
        *("persistence_mode", "ecc", "power_limit", "clocks", "throttling"),
    }


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ({"FAKE_NVML_FAIL": "nvmlInit_v2=18"}, "nvidia_driver", "version mismatch"),
        ({"FAKE_NVML_LOST": "3"}, "health", "GPU 3: the GPU is lost"),
        ({"FAKE_NVML_MIG": "1"}, "mig", "MIG is enabled"),
        ({"FAKE_NVML_HANG": "1"}, "drivers", "does not answer"),
    ],
)
def test_a_fault_of_a_driver_is_a_breakage(box, fault, check, words):
    gpu = "sys/bus/pci/devices/0000:1a:00.0"
    host = {f"{gpu}/vendor": "0x10de", f"{gpu}/class": "0x030200"}
    flags = ["--driver-timeout", "100ms"] if check == "drivers" else []
    findings = doctor(box, *flags, host=host, code=1, **NVIDIA, **fault)
    assert having("broken", findings) == {check}
    assert words in findings[check]["finding"]


@pytest.mark.parametrize(("card", "status"), [(20, "ok"), (21, "broken")])
def test_dcmi_is_compared_with_npu_smi(box, card, status):
    tool = box.write("bin/npu-smi", f"#!/bin/sh\ncat <<END\n{NPU_SMI.format(card)}END\n")
    tool.chmod(0o755)
    path = f"{tool.parent}:{box.env['PATH']}"
    findings = doctor(box, code=int(status == "broken"), **ASCEND, FAKE_DCMI_COUNT="1", PATH=path)
    assert findings["dcmi_against_npu_smi"]["status"] == status


def test_a_wrong_token_a_stopped_server_and_a_bad_folder_are_breakages(server):
    file = server.write("file", "")
    findings = doctor(server, "--access", server.admin_access, "--state", file / "state", code=1)
    assert having("broken", findings) == {"server", "disk"}
    assert "the role admin" in findings["server"]["finding"]
    server.server.kill()
    findings = doctor(server, "--access", server.agent_access, code=1)
    assert "cannot reach" in findings["server"]["finding"]


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_a_user_who_may_not_open_a_device_is_named(box):
    findings = doctor(box, "--user", "nobody", code=1)
    assert findings["permissions"]["finding"] == "user nobody may not use /dev/nvidia0"
