"""`benchlane init` writes a job that runs, and reads the right figures."""

import shutil

import pytest
import yaml
from harness import ROOT

STEPS = list(enumerate([900, 100, 102, 98, 100]))
# A step's line, and each metric with its direction and value.
LOGS = [
    (
        "Epoch 1 step {i} loss: 0.{left} lr: 1e-3 step time: {ms} ms eta: {left}s",
        {"loss": (None, 0.5), "step_time": ("lower", 100)},
    ),
    (
        "\x1b[32mINFO\x1b[0m iter {i}: loss 0.{left}, time {ms}ms, tokens/s={rate}\r",
        {"loss": (None, 0.5), "time": ("lower", 100), "tokens_per_second": ("higher", 1000)},
    ),
    ("[{i}/5] | {rate} images/sec |", {"images_per_second": ("higher", 1000)}),
    ("step {i} elapsed: {total}s", {"elapsed": ("lower", 50)}),
    (
        "{{'loss': 0.{left}, 'train_samples_per_second': {rate}}}",
        {"loss": (None, 0.5), "train_samples_per_second": ("higher", 1000)},
    ),
]


def lines(form):
    return "".join(
        form.format(i=i, ms=ms, left=9 - i, rate=1100 - ms, total=10 * (i + 1)) + "\n"
        for i, ms in STEPS
    )


def measured(box):
    rows = box.json("run", "job.yaml")
    own = (row for row in rows if row["metric"] not in ("wall_time", "cpu_time", "peak_rss"))
    return {row["metric"]: (row["better"], row["value"]) for row in own}


@pytest.mark.parametrize(("form", "expected"), LOGS)
def test_a_script_and_its_log(fleet, form, expected):
    fleet.write("train.py", f"print({lines(form)!r})")
    fleet.write("setup.py", "")
    fleet.write("logs/run 1.log", lines(form))
    assert "read logs/run 1.log" in fleet.cli("init").stderr
    assert measured(fleet) == expected


def test_a_log_that_the_script_appends_to_is_read_afresh(fleet):
    text = lines("latency: {ms} ms")
    fleet.write("main.py", f"print({text!r}); open('out/t.log', 'a').write({text!r})")
    fleet.write("out/t.log", "latency: 5000 ms\n" * 9)
    fleet.cli("init")
    assert measured(fleet) == {"latency": ("lower", 100)}
    assert (fleet.work / "out/t.log").read_text() == "latency: 5000 ms\n" * 9


def test_a_script_that_logs_its_metrics(box):
    box.env["PYTHONPATH"] = str(ROOT / "client/python")
    script = "import benchlane\nbenchlane.log(step_time=round(2.5, ndigits=1), loss=3)\n"
    box.write("it's.py", script + "# benchlane.log(throughput=1)\n")
    box.cli("init", "--", "python3", "it's.py")
    assert measured(box) == {"step_time": ("lower", 2.5), "loss": (None, 3)}


def test_a_suite_of_pytest_benchmark(box):
    box.env["PATH"] = "/usr/bin:/bin"
    box.write("tests/test_plain.py", "def test_broken(benchmark_data): assert False")
    suite = "def test_sum(\n    benchmark,\n):\n    benchmark.pedantic(sum, ([1],), rounds=9)\n"
    box.write("perf/bench sums.py", suite)
    box.write("env/pyvenv.cfg", "")
    shutil.copy(box.work / "perf/bench sums.py", box.work / "env/test_other.py")
    box.cli("init")
    names = {row["params"].get("benchmark") for row in box.json("run", "job.yaml")}
    assert names == {None, "perf/bench sums.py::test_sum"}


def test_it_guesses_no_command_and_overwrites_no_file(box):
    assert "name the command" in box.cli("init", code=2).stderr
    box.write("train_a.py", "")
    box.write("train_b.py", "")
    assert "could each be" in box.cli("init", code=2).stderr
    assert "not a file" in box.cli("init", "--log", "none", "--", "true", code=2).stderr
    assert "whole time" in box.cli("init", "--", "sleep", "0").stderr
    assert "exists" in box.cli("init", "--", "true", code=2).stderr
    assert yaml.safe_load((box.work / "job.yaml").read_text()) == {"run": "sleep 0\n"}
