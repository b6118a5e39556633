"""The examples really train, through a real server and agent."""

import signal

import pytest
from harness import NVIDIA, ROOT


def test_the_demo_learns_the_same_in_both_precisions(fleet):
    shown = fleet.cli("run", ROOT / "examples/numpy/job.yaml", "--duet").stdout
    assert shown.splitlines()[-1].startswith("answer: float32 is better than float64: its speed")
    assert [row["verdict"] for row in fleet.json("parity")] == ["match"]
    assert max(fleet.values("accuracy")) > 0.9


def test_torchscript_gets_a_verdict_on_speed_and_one_on_parity(server):
    server.start_agent()
    quick = ["--repeat", "2", "--set", "steps=6", "--set", "size=32"]
    server.cli("run", ROOT / "examples/pytorch/torchscript.yaml", *quick)
    (speed,), (parity,) = server.json("compare"), server.json("parity")
    assert (speed["variant"], speed["pairs"]) == ("torchscript", 2)
    assert speed["low"] < speed["ratio"] < speed["high"]
    assert (parity["verdict"], parity["deterministic"]) == ("match", True)


def test_the_overhead_sweep_writes_the_old_scripts_file(server):
    server.start_agent(env=NVIDIA)
    checkout = f"torchbench={ROOT}/tests/fakes/torchbench"
    models = "model=resnet18,hf_GPT2,alexnet"
    job = ROOT / "examples/torchbench-overhead/job.yaml"
    server.cli("run", job, "--set", checkout, "--set", models, code=1)
    table = server.cli("compare", "--layout", "overhead", code=1)
    assert table.stdout == (
        "app, execution time(ms), execution time dcgm(ms), overhead\n"
        "resnet18, 14.00, 21.00, 1.50\n"
        "hf_GPT2, -1.00, -1.00, -1.00\n"
        "alexnet, 13.00, 19.50, 1.50\n"
    )
    assert "hf_GPT2 has no result: variant dcgm" in table.stderr

    whole = server.cli("compare", "--layout", "overhead", "--metric", "wall_time", code=1).stdout
    runs = server.json("results", "--runs", "--metric", "wall_time", "--where", "model=resnet18")
    seconds = sum(run["value"] for run in runs if run["variant"] == "plain") / 5
    assert whole.splitlines()[1].split(", ")[1] == f"{1000 * seconds:.2f}"


@pytest.mark.parametrize("example", ["overhead", "profile"])
def test_the_torchbench_examples_run_on_a_cpu_and_without_a_memory_pass(fleet, example):
    sets = [f"torchbench={ROOT}/tests/fakes/torchbench", "model=alexnet", "device=cpu"]
    if example == "overhead":
        sets.append("dcgm_flags=--metrics flops")
    job = ROOT / f"examples/torchbench-{example}/job.yaml"
    fleet.cli("run", job, "--vendor", "cpu", *(f"--set={s}" for s in sets))
    logs = [fleet.log(run) for run in fleet.status()["runs"]]
    assert len(logs) == {"overhead": 10, "profile": 5}[example]
    assert all(b"Running on cpu" in log and b"Peak Memory" not in log for log in logs)


def test_the_pytorch_sweep_is_found_after_a_restart(server):
    server.start_agent()
    quick = ["--repeat", "1", "--set", "steps=4", "--set", "size=32"]
    server.cli("run", ROOT / "examples/pytorch/job.yaml", *quick)
    before = server.json("results", "--name", "torchvision-train", "--metric", "ips")
    assert [(row["params"]["model"], row["params"]["batch"]) for row in before] == [
        (model, batch) for model in ("resnet18", "mobilenet_v3_small") for batch in ("8", "32")
    ]
    measured = [run for run in server.status()["runs"] if run["kind"] == "measure"]
    for row, run in zip(before, measured, strict=True):
        assert row["value"] == float(server.log(run).split()[-1]) > 0
    server.server.kill(signal.SIGTERM)
    server.server.start()
    assert server.json("results", "--name", "torchvision-train", "--metric", "ips") == before


def test_the_model_server_is_started_loaded_and_ended(fleet):
    job = ROOT / "examples/model-server/job.yaml"
    fleet.cli("run", job, "--repeat", "1", "--set", "requests=80")
    results = {(row["params"].get("clients"), row["metric"]): row for row in fleet.json("results")}
    for clients in ("1", "8"):
        assert results[clients, "throughput"]["value"] > 0
        assert 0 < results[clients, "p50"]["value"] <= results[clients, "p99"]["value"]
    assert not any("left behind" in note for row in results.values() for note in row["notes"])
    assert all(b"requests: 80\n" in fleet.log(run) for run in fleet.status()["runs"])

    fleet.cli("run", job, "--set", "width=wide", "--set", "clients=1", code=1)
    assert "before it was ready: the service ended" in fleet.reason()
