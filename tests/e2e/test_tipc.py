"""`benchlane tipc` on a fleet, with stand-ins for Paddle and its trainers."""

import json
import signal

import pytest
from harness import ASCEND, NVIDIA, Gate, wait_for
from tipc_repository import (
    CONFIG,
    MEAN,
    RATES,
    config,
    how_started,
    make_repository,
    training_log,
    with_paddle,
)

ONE_CARD = "dynamic_bs8_fp32_DP_N1C1"
STEM = "PaddleOCR_toy_bs8_fp32_DP_N1C1_"


@pytest.fixture
def gpus(server):
    """A PaddleOCR checkout, and an agent with eight GPUs."""
    server.start_agent(env={**with_paddle(server), **NVIDIA, "FAKE_NVML_COUNT": "8"})
    make_repository(server)
    return server


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def speeds(box):
    return {path.name: json.loads(path.read_text()) for path in box.work.glob("index/*")}


def train_logs(box):
    return [path.read_text() for path in sorted(box.work.glob("train_log/*_log"))]


def statuses(box):
    lines = (box.work / "benchmark_log/results.log").read_text().splitlines()
    return [line.split()[2] for line in lines]


def test_one_card_gives_upstreams_tree_and_enters_the_history(gpus):
    root = gpus.root / "logs"
    gpus.cli("tipc", CONFIG, "benchmark_train", ONE_CARD, env={"BENCHMARK_LOG_DIR": str(root)})
    tree = {name: content.decode() for name, content in files_in(root).items()}
    speed = tree.pop(f"index/{STEM}speed")
    assert speed == json.dumps(
        {
            "model_branch": None,
            "model_commit": None,
            "model_name": "toy_bs8_fp32_DP",
            "batch_size": 8,
            "fp_item": "fp32",
            "run_mode": "DP",
            "convergence_value": "1.2500",
            "convergence_key": "loss:",
            "ips": 101.333,
            "speed_unit": "samples/s",
            "device_num": "N1C1",
            "model_run_time": str(int(json.loads(speed)["model_run_time"])),
            "frame_commit": "c0ffee",
            "frame_version": "9.8.7",
        }
    )
    measured = how_started(tree.pop(f"train_log/{STEM}log"))
    profiled = how_started(tree.pop(f"profiling_log/{STEM}profiling"))
    assert profiled["argv"] == [*measured["argv"], "--profiler_options=batch_range=[1,2];state=GPU"]
    assert (measured["env"]["FLAGS_a"], measured["env"]["FLAGS_b"]) == ("1", "two")
    planned = gpus.json("tipc", CONFIG, ONE_CARD, "--dry-run")["runs"]
    assert [run["argv"][1:] for run in planned] == [measured["argv"], profiled["argv"]]
    command = " ".join(planned[0]["argv"])
    assert tree == {
        "benchmark_log/results.log": "\x1b[33m Run successfully with command - toy - "
        f"{command} - {root}/train_log/{STEM}log \x1b[0m\n"
    }
    (row,) = gpus.json("results", "--name", "PaddleOCR/toy/train_infer_python", "--metric", "ips")
    assert (row["value"], row["params"]["device_num"]) == (pytest.approx(MEAN), "N1C1")


def test_old_speed_files_continue_the_series_and_its_own_are_not_doubled(gpus):
    def trend():
        (series,) = gpus.json("history", "PaddleOCR/toy/train_infer_python", "--metric", "ips")
        return [point["value"] for point in series["points"]]

    gpus.cli("tipc", CONFIG, ONE_CARD)
    (speed,) = speeds(gpus).values()
    gpus.write(f"2024-01-31/index/{STEM}speed", json.dumps({**speed, "ips": 90.5}))
    gpus.cli("import", "index")
    gpus.cli("import", "2024-01-31")
    assert trend() == [90.5, pytest.approx(MEAN)]


def test_the_matrix_runs_on_devices_four_to_seven_too(gpus):
    holder = Gate(gpus, "resources: {vendor: nvidia, devices: 4}").submit()
    gpus.cli("tipc", CONFIG, "dynamicTostatic")
    holder.open()
    assert {name: speed["ips"] for name, speed in speeds(gpus).items()} == {
        f"PaddleOCR_toy_bs{size}_fp32_DP_N1C4_d2sT_speed": 405.333 for size in (8, 16)
    }
    assert ["launcher: --gpus=4,5,6,7" in log for log in train_logs(gpus)] == [True, True]
    assert not (gpus.work / "profiling_log").exists()


def test_a_failed_case_says_so_and_leaves_no_earlier_speed(gpus):
    gpus.cli("tipc", CONFIG)
    gpus.write("FAIL", "--batch=16")
    assert "code 7" in gpus.cli("tipc", CONFIG, code=1).stdout
    assert statuses(gpus) == ["successfully", "successfully", "successfully", "failed"]
    assert list(speeds(gpus)) == ["PaddleOCR_toy_bs8_fp32_DP_N1C4_speed"]
    assert len(train_logs(gpus)) == 2


@pytest.mark.parametrize("rates", [RATES[:12], [*RATES, "nan"]])
def test_a_log_without_a_speed_is_a_failure_and_not_zero(gpus, rates):
    gpus.write("train.log", training_log(rates))
    gpus.cli("tipc", CONFIG, ONE_CARD, code=1)
    assert (statuses(gpus), speeds(gpus)) == (["failed"], {})


def test_a_failed_profiling_pass_fails_the_case_and_keeps_its_speed(gpus):
    gpus.write("FAIL", "--profiler_options")
    gpus.cli("tipc", CONFIG, ONE_CARD, code=1)
    assert (statuses(gpus), speeds(gpus)[STEM + "speed"]["ips"]) == (["failed"], 101.333)
    gpus.cli("tipc", CONFIG, ONE_CARD, env={"PROFILING_TIMER_ONLY": "no"})


def test_n4c8_takes_four_nodes(server):
    paddle = with_paddle(server)
    for number in range(4):
        gpus = {**NVIDIA, "FAKE_NVML_COUNT": "8", "CUDA_VISIBLE_DEVICES": f"{number},{number + 4}"}
        server.start_agent(f"node{number}", env={**paddle, **gpus})
    make_repository(server)
    server.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N4C8")
    started = how_started(*train_logs(server))
    assert (started["env"]["PADDLE_NNODES"], started["env"]["PADDLE_RANK"]) == ("4", "0")
    assert "--epochs=24" in started["argv"]
    assert [speed["ips"] for speed in speeds(server).values()] == [810.667]


def test_detection_repeats_its_data_in_a_copy_and_names_the_commit(gpus):
    make_repository(gpus, "PaddleDetection", config(entries="repeat:5\n"))
    gpus.write("configs/datasets/coco_detection.yml", "line\n" * 9 + "\nEvalDataset:\n")
    gpus.write("SHOW", "configs/datasets/coco_detection.yml")
    gpus.write("train.log", training_log([1, 1, *RATES]))
    gpus.git("init", "--initial-branch", "release/2.8")
    gpus.git("add", ".")
    gpus.git("commit", "-m", "toy")
    gpus.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N1C2")
    assert "line\n  repeat: 10\nEvalDataset:" in train_logs(gpus)[0]
    assert gpus.git("diff") == ""
    (speed,) = speeds(gpus).values()
    assert (speed["ips"], speed["model_branch"]) == (202.667, "release/2.8")
    assert speed["model_commit"] == gpus.git("rev-parse", "HEAD")
    # The files that it wrote are no new source, so the stage does not run again.
    gpus.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N1C2")
    assert [run["kind"] for run in gpus.status()["runs"]] == ["measure"]


def test_seg_leaves_out_the_start_of_each_epoch(gpus):
    make_repository(gpus, "PaddleSeg", config(extras="log_iters:5;skip_iters:2\n"))
    epochs = [[7000, 7000, *RATES[:8]], [7000, 7000, *RATES[8:]]]
    lines = [f"epoch: {n}, ips: {rate} x" for n, rates in enumerate(epochs, 1) for rate in rates]
    gpus.write("train.log", "\n".join(lines))
    gpus.cli("tipc", CONFIG, ONE_CARD)
    (speed,) = speeds(gpus).values()
    assert (speed["ips"], speed["convergence_value"]) == (101.333, 0)
    (filtered,) = gpus.work.glob("train_log/*_log_filtered")
    assert "ips: 7000" not in filtered.read_text() and "ips: 7000" in train_logs(gpus)[0]
    (planned, _) = gpus.json("tipc", CONFIG, ONE_CARD, "--dry-run")["runs"]
    assert how_started(train_logs(gpus)[0])["argv"] == planned["argv"][1:]


def test_seg_reads_a_matting_log(gpus):
    make_repository(gpus, "PaddleSeg", config(extras="task:mat\n"))
    gpus.write("train.log", "\n".join(f"loss=0.50, ips={rate} samples/sec" for rate in RATES))
    gpus.cli("tipc", CONFIG, ONE_CARD)
    (speed,) = speeds(gpus).values()
    assert (speed["ips"], speed["convergence_value"], gpus.values("loss")) == (
        101.333,
        "0.50",
        [0.5],
    )


def test_nlp_runs_in_tests_with_the_users_setup_and_links_and_emit_does_the_same(gpus):
    make_repository(gpus, "PaddleNLP/tests", config(command="../train.py '$(touch x)' 'a; b'"))
    (gpus.work / "train.py").rename(gpus.work.parent / "train.py")
    (gpus.root / "corpus").write_text("the corpus")
    gpus.write("SHOW", "data")
    site = gpus.root / "site.yaml"
    site.write_text(f"setup: export SITE=lab\nlinks: {{tests/data: {gpus.root}/corpus}}\n")
    gpus.cli("tipc", CONFIG, ONE_CARD, "--with", site)
    assert speeds(gpus)["PaddleNLP_toy_bs8_fp32_DP_N1C1_speed"]["frame_version"] == "9.8.7"
    gpus.run(gpus.cli("tipc", CONFIG, ONE_CARD, "--with", site, "--emit").stdout)
    assert gpus.values("ips") == [pytest.approx(MEAN)]
    for log in (train_logs(gpus)[0], gpus.log(gpus.status()["runs"][0]).decode()):
        started = how_started(log)
        assert "the corpus" in log and started["env"]["SITE"] == "lab"
        assert started["argv"][:3] == ["../train.py", "$(touch x)", "a; b"]
        assert started["argv"][4].startswith(f"--out={started['cwd']}/test_tipc/output/toy/")


def test_a_setup_whose_last_command_fails_still_fails_the_run(gpus):
    site = gpus.write("site.yaml", "setup: test -e /no/such/venv && source /no/such/venv")
    gpus.cli("tipc", CONFIG, ONE_CARD, "--with", site, code=1)
    assert "setup" in gpus.reason()


def test_ascend_gets_its_options_and_its_own_copy_of_the_yaml(server):
    server.start_agent(env={**with_paddle(server), **ASCEND})
    make_repository(server)
    model = server.write("configs/toy.yml", "use_gpu: true\n")
    server.write("SHOW", "configs/toy.yml")
    server.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N1C2", "--vendor", "ascend")
    (log,) = train_logs(server)
    assert "use_npu=True" in how_started(log)["argv"] and "use_npu: true" in log
    assert model.read_text() == "use_gpu: true\n"


def test_wait_writes_the_files_after_ctrl_c(gpus):
    holder = Gate(gpus, "resources: {vendor: nvidia, devices: 8}").submit()
    client = gpus.start_cli("tipc", CONFIG, ONE_CARD)
    wait_for(lambda: b"--wait 2" in client.stderr.readline())
    client.send_signal(signal.SIGINT)
    client.wait()
    holder.open()
    other = gpus.cli("tipc", CONFIG, "dynamic_bs16_fp32_DP_N1C1", "--wait", "2", code=2)
    assert "was not made from this config and PARAMS" in other.stderr
    gpus.cli("tipc", CONFIG, ONE_CARD, "--wait", "2")
    assert list(speeds(gpus)) == [STEM + "speed"]


def test_against_gives_the_tree_the_working_side(gpus):
    gpus.git("init")
    gpus.git("add", ".")
    gpus.git("commit", "-m", "toy")
    gpus.write("train.log", training_log([rate / 2 for rate in RATES]))
    flags = ["--against", "HEAD", "--gate", "--repeat", "3"]
    gpus.cli("tipc", CONFIG, "dynamic_bs8_fp32_DP_N1C2", *flags, code=3)
    assert [speed["ips"] for speed in speeds(gpus).values()] == [101.333]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a config"),
        (["missing.txt"], "missing.txt"),
        ([CONFIG, "lite_train_lite_infer"], "has no place here"),
        ([CONFIG, "dynamic_bs8_bf16_DP_N1C1"], 'unknown precision "bf16"'),
        ([CONFIG, "--vendor", "amd"], 'unknown vendor "amd"'),
        ([CONFIG, "--rtol", "1"], "are for `benchlane tipc dy2static`"),
        (["dy2static", CONFIG, ONE_CARD], "has no place here"),
    ],
)
def test_bad_usage_is_refused_before_anything_starts_or_is_written(box, words, message):
    make_repository(box)
    before = files_in(box.root)
    assert message in box.cli("tipc", *words, code=2).stderr
    assert (files_in(box.root), box.processes()) == (before, [])
