"""examples/paddle on real PaddlePaddle. paddle.sh runs this."""

import json
import os
import re
import shutil
import statistics

import pytest
from conftest import box  # noqa: F401
from harness import NVIDIA, ROOT, Gate
from tipc_repository import CONFIG, how_started, make_repository

BENCHMARK = "test_tipc/configs/mlp/train_infer_python.txt"
DY2STATIC = "test_tipc/configs/mlp/train_dy2static_python.txt"


@pytest.fixture
def example(box):  # noqa: F811
    shutil.copytree(ROOT / "examples/paddle", box.work, dirs_exist_ok=True)
    # Workers find each other by the host's name unless they are told otherwise.
    site = f"""\
        setup: |
          source {os.environ["PADDLE_VENV"]}/bin/activate
          export POD_IP=${{POD_IP:-127.0.0.1}} GLOO_SOCKET_IFNAME=lo
        timeout: 3m
        """
    box.flags = ["--dialect", "nlp", "--vendor", "cpu", "--with", box.write("site.yaml", site)]
    return box


def check_speed(example, name, cards):
    """Works the speed file's rate out again from the log, which it returns."""
    log = (example.work / f"train_log/work_mlp_{name}_log").read_text()
    rates = sorted([float(rate) for rate in re.findall(r"ips: ([\d.]+) ", log)][2:])
    speed = json.loads((example.work / f"index/work_mlp_{name}_speed").read_text())
    assert len(rates) == 38
    assert speed["ips"] == pytest.approx(statistics.mean(rates[5:-5]) * cards, abs=0.001)
    assert speed["convergence_value"] == re.findall(r"loss: (\S+),", log)[-1]
    assert speed["frame_version"] == "3.3.1"
    assert re.fullmatch("[0-9a-f]{40}", speed["frame_commit"])
    return log


def test_the_matrix_on_one_card_with_its_profiling_pass(example):
    full_profile = {"PROFILING_TIMER_ONLY": "False"}
    example.cli("tipc", BENCHMARK, "--devices", "1", *example.flags, env=full_profile)
    for size in (64, 256):
        check_speed(example, f"bs{size}_fp32_DP_N1C1", 1)
    assert len(list(example.work.glob("profiling_log/*_profiling"))) == 2
    example.cli("download", "last", "--out", example.root / "runs")
    assert len(list(example.root.glob("runs/*/artifacts/*.paddle_trace.json"))) == 2


def test_to_static_on_two_workers_under_the_launcher(example):
    example.cli("local", "start", "--cpu-slots", "2")
    example.cli("tipc", BENCHMARK, "dynamicTostatic_bs64_fp32_DP_N1C2", *example.flags)
    assert "workers: 2, to_static: True" in check_speed(example, "bs64_fp32_DP_N1C2_d2sT", 2)


def test_the_launcher_takes_devices_four_to_seven(example):
    """The GPUs and the trainer are stand-ins; the launcher is Paddle's."""
    example.start_server()
    example.start_agent(env={**NVIDIA, "FAKE_NVML_COUNT": "8"})
    make_repository(example)
    Gate(example, "resources: {devices: 4}").submit()
    example.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N1C4", *example.flags[-2:])
    example.cli("download", "last", "--out", example.root / "runs")
    logs = sorted(example.root.glob("runs/*/artifacts/log/workerlog.*"))
    workers = [how_started(log.read_text())["env"] for log in logs]
    assert [(env["CUDA_VISIBLE_DEVICES"], env["FLAGS_selected_gpus"]) for env in workers] == [
        ("4,5,6,7", str(rank)) for rank in range(4)
    ]


def test_two_nodes_train_together(example):
    example.start_server()
    for name in ("first", "second"):
        example.start_agent(name)
    example.cli("tipc", BENCHMARK, "dynamic_bs64_fp32_DP_N2C2", *example.flags)
    assert "workers: 2" in check_speed(example, "bs64_fp32_DP_N2C2", 2)


def test_dy2static_matches_with_the_seed_and_diverges_without(example):
    assert [
        row["verdict"] for row in example.json("tipc", "dy2static", DY2STATIC, *example.flags)
    ] == ["match"]
    folder = example.work / "test_tipc/output/mlp/lite_train_lite_infer"
    assert len((folder / "base_train_dy2static_loss.txt").read_text().split()) == 30
    log = folder / "base_train_python_train_infer_dy2static_output.txt"
    assert "to_static: True" in log.read_text()
    config = example.work / DY2STATIC
    config.write_text(config.read_text().replace("1234", "null"))
    example.cli("tipc", "dy2static", DY2STATIC, *example.flags, code=3)
