"""A Paddle repository with a stand-in for its trainer and for Paddle."""

import json
import shutil
import sys

from harness import ROOT

FAKES = ROOT / "tests/fakes/paddle"
CONFIG = "test_tipc/configs/toy/train_infer_python.txt"
# Two to skip, and five at each end to trim, leave 100, 101 and 103.
RATES = [9000, 8000, 1, 500, 2, 600, 100, 3, 700, 101, 4, 800, 103, 5, 900]
MEAN = 304 / 3


def training_log(rates=RATES):
    steps = [f"loss: {3 - i / 8:.4f}, ips: {rate} samples/s" for i, rate in enumerate(rates)]
    return "\n".join(["avg_ips: 5 then ips: None", *steps, "eval ips: 7, done"])


def block(header="train_params", last="##", command="train.py -c configs/toy.yml"):
    lines = [
        f"============ {header} ============",
        "model_name:toy",
        "python:python",
        "gpu_list:0|0,1",
        "use_gpu:True|True",
        "--amp:null",
        "--epochs:lite_train_lite_infer=1|whole_train_whole_infer=50",
        "--out:./output/",
        "--batch:lite_train_lite_infer=2",
        *["null:null"] * 4,
        "##",
        "trainer:norm_train",
        f"norm_train:{command}",
        *["null:null"] * 5,
        last,
    ]
    return "\n".join(lines) + "\n"


def config(entries="", extras="", **options):
    return (
        block(**options)
        + "======to_static_train_benchmark_params======\nto_static_train:--to_static\n"
        + "======train_benchmark_params======\nbatch_size:8|16\nfp_items:fp32\nepoch:3\n"
        + entries
        + "--profiler_options:batch_range=[1,2];state=GPU\nflags:FLAGS_a=1;FLAGS_b=two\n"
        + extras
    )


def with_paddle(box):
    """Gives the agents that start from now on a `python` that finds the stand-in."""
    (box.root / "bin").mkdir()
    (box.root / "bin/python").symlink_to(sys.executable)
    box.env["PATH"] = f"{box.root / 'bin'}:{box.env['PATH']}"
    return {"PYTHONPATH": str(FAKES), "PYTHONDONTWRITEBYTECODE": "1"}


def make_repository(box, name="PaddleOCR", text=None):
    """The box's commands then run in it."""
    box.work = box.root / name
    box.write(CONFIG, text or config())
    box.write("train.log", training_log())
    shutil.copy(FAKES / "train.py", box.work)


def how_started(log):
    (line,) = (line for line in log.splitlines() if line.startswith("started "))
    return json.loads(line.removeprefix("started "))
