"""`benchlane init` writes a job that runs, and reads the right figures."""

import shutil

import pytest
import yaml
from forges import branch, commit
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
    ("{i}/5 [=====] - 1s {ms}ms/step", {"ms_per_step": ("lower", 100)}),
    ("step={i}, CurrSamplesPerSec={rate}", {"curr_samples_per_sec": ("higher", 1000)}),
    ("epoch {i} took 2.{i}s", {"took": ("lower", pytest.approx(2.25))}),
    (
        "Train: 0 [{i}/5] Lr: 1 Time: {ms}ms" + "\nTest: [{i}/5] Time: 7ms Lr: 0" * 2,
        {"train_time": ("lower", 100), "test_time": ("lower", 7)},
    ),
    (
        "Train: 20%|#| {i}/5 [00:01<00:02, 2.50s/it]\r 20%|#| {i}/5 [00:01<00:02, 900.00it/s]",
        {"train_it_per_second": ("higher", 0.4), "it_per_second": ("higher", 900)},
    ),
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


def test_a_file_that_the_script_names_is_not_taken_for_what_it_prints(box):
    box.write("main.py", "open('out/t.log', 'a').write('latency: 5 ms')")
    box.write("out/t.log", lines("latency: {ms} ms"))
    assert "the script names" in box.cli("init", "--log", "out/t.log", code=2).stderr
    assert "latency" not in box.cli("init").stdout


def test_a_slowdown_that_the_logs_figures_miss_closes_the_gate(fleet):
    fleet.write("train.sh", "echo 'load time: 80 ms'; sleep 0.0$(cat speed)")
    fleet.write("a.log", "load time: 80 ms")
    branch(fleet, 9, fleet.cli("init", "--", "bash", "train.sh").stdout)
    fleet.git("checkout", "-q", "main")
    commit(fleet, 1)
    fleet.git("checkout", "-q", "work")
    fleet.cli("run", "job.yaml", "--against-tip", "main", "--gate", code=3)


@pytest.mark.parametrize(
    ("imports", "log"),
    [
        ("import benchlane", "benchlane.log"),
        ("import benchlane as bl", "bl.log"),
        ("from benchlane import log", "log"),
    ],
)
def test_a_script_that_logs_its_metrics(fleet, imports, log):
    script = f"""
        {imports}
        for i, seconds in enumerate([9, 2.5, 2.5]):
            {log}(step_time=round(seconds, ndigits=1), loss=3, tokens_per_ms=7, total_time=i)
        if False: {log}(eval_time=1)
        # {log}(throughput=1)
        """
    fleet.write("it's.py", script)
    command = ["env", f"PYTHONPATH={ROOT / 'client/python'}", "python3", "it's.py"]
    assert "throughput" not in fleet.cli("init", "--", *command).stdout
    assert measured(fleet) == {
        "step_time": ("lower", 2.5),
        "loss": (None, 3),
        "tokens_per_ms": ("higher", 7),
        "total_time": ("lower", 2),
    }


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
    assert yaml.safe_load((box.work / "job.yaml").read_text())["run"] == "sleep 0\n"
