"""Sharing out devices, with stand-ins for the vendors' libraries."""

import json
import subprocess

import pytest
from harness import ASCEND, BIN, NO_ACCELERATORS, NVIDIA

VENDORS = [
    pytest.param(NVIDIA, "CUDA_VISIBLE_DEVICES", id="nvidia"),
    pytest.param(ASCEND, "ASCEND_RT_VISIBLE_DEVICES", id="ascend"),
]


def environment_of(box, run):
    return dict(line.split("=", 1) for line in box.log(run).decode().split("\0") if line)


@pytest.mark.parametrize(("library", "variable"), VENDORS)
def test_eight_devices_are_shared_out_with_no_overlap(server, library, variable):
    server.start_agent(env=library)
    locks = server.root / "locks"
    locks.mkdir()
    # Eight cases hold a device each until all eight are held; mkdir fails on one held twice.
    server.run(f"""
        matrix: {{n: [1, 2, 3, 4, 5, 6, 7, 8]}}
        run: mkdir {locks}/${variable}; until [ $(ls {locks} | wc -l) = 8 ]; do sleep 0.02; done
        """)
    assert sorted(lock.name for lock in locks.iterdir()) == list("01234567")

    server.run(f"""
        matrix: {{n: [1, 2, 3, 4], cards: [1, 2, 3, 8]}}
        resources: {{devices: $cards}}
        repeat: 2
        run: |
          [ ${variable} = $BENCHLANE_DEVICE_IDS ]
          for id in ${{{variable}//,/ }}; do mkdir {locks}/$id/held; echo "ips: 10"; done
          sleep 0.03
          for id in ${{{variable}//,/ }}; do rmdir {locks}/$id/held; done
        metrics:
          seen: {{after: "ips:", reduce: sum}}
          ips: {{after: "ips:", per_device: true}}
        """)
    assert server.values("seen") == server.values("ips") == [10, 20, 30, 80] * 4


@pytest.mark.parametrize(("library", "variable"), VENDORS)
def test_an_agent_keeps_to_the_devices_that_it_inherited(server, library, variable):
    server.start_agent(env={**library, variable: "4,6", "RANK": "3"})
    server.run("{resources: {devices: 2}, run: env -0}")
    seen = environment_of(server, server.status()["runs"][0])
    assert (seen[variable], seen["BENCHLANE_DEVICES"]) == ("4,6", "2")
    assert "RANK" not in seen
    server.submit("{resources: {devices: 3}, run: 'true'}")
    assert "no agent has 3" in server.reason()


def test_a_cpu_case_sees_no_gpu_and_ports_differ(server):
    server.start_agent(env=NVIDIA)
    server.run("{matrix: {vendor: [cpu, nvidia]}, resources: {vendor: $vendor}, run: env -0}")
    cpu, gpu = (environment_of(server, run) for run in server.status()["runs"])
    assert (cpu["CUDA_VISIBLE_DEVICES"], gpu["CUDA_VISIBLE_DEVICES"]) == ("", "0")
    assert gpu["CUDA_DEVICE_ORDER"] == "PCI_BUS_ID"
    assert len({env[port] for env in (cpu, gpu) for port in ("BENCHLANE_PORT", "MASTER_PORT")}) == 4


def test_a_job_stays_on_the_model_of_its_first_case(server):
    server.start_agent(env={**NVIDIA, "FAKE_NVML_MODELS": "NVIDIA A100,NVIDIA H100"})
    server.run("{matrix: {n: [1, 2, 3, 4, 5, 6, 7, 8, 9]}, run: sleep 0.05}")
    assert len({row["device_model"] for row in server.json("results", "last")}) == 1
    assert "on 1 x NVIDIA H100" in server.run("{resources: {model: h100}, run: 'true'}").stdout


def test_a_job_waits_for_an_offline_gpu_and_does_not_fall_to_a_cpu(server):
    server.start_agent("cpu-box")
    gpu_box = server.start_agent("gpu-box", env=NVIDIA)
    gpu_box.kill()
    server.wait_for_agent("gpu-box", "offline")
    server.submit("run: 'true'")
    assert server.reason() == "needs 1 nvidia device, but agent gpu-box is offline"
    gpu_box.start()
    assert server.json("wait", "last")[0]["agent"] == "gpu-box"


def test_the_agent_lists_its_devices_and_says_why_not_more(box):
    env = box.environment({**dict.fromkeys(NO_ACCELERATORS), **NVIDIA, "FAKE_NVML_COUNT": "2"})
    argv = [BIN / "benchlane-agent", "devices", "--format", "json", "--cpu-slots", "3"]
    listed = subprocess.run(argv, env=env, capture_output=True, text=True, check=True)
    devices = [d for d in json.loads(listed.stdout) if d["vendor"] != "ascend"]
    assert [(d["vendor"], d["index"], d["memory_total_mb"]) for d in devices] == [
        *[("nvidia", index, 81920) for index in range(2)],
        *[("cpu", index, None) for index in range(3)],
    ]
    assert "ascend" in listed.stderr
