"""The examples really train, through a real server and agent."""

import signal

from harness import ROOT


def test_the_numpy_model_learns(fleet):
    fleet.cli("run", ROOT / "examples/numpy/job.yaml", "--repeat", "1", "--warmup", "0")
    assert [accuracy > 0.9 for accuracy in fleet.values("accuracy")] == [True] * 4


def test_the_pytorch_sweep_is_found_after_a_restart(server):
    server.start_agent()
    quick = ["--repeat", "1", "--set", "steps=4", "--set", "size=32"]
    server.cli("run", ROOT / "examples/pytorch/job.yaml", *quick)
    before = server.json("results", "--name", "torchvision-train", "--metric", "ips")
    assert [(row["params"]["model"], row["params"]["batch"]) for row in before] == [
        (model, batch) for model in ("resnet18", "mobilenet_v3_small") for batch in ("8", "32")
    ]
    for row, run in zip(before, server.status()["runs"], strict=True):
        assert row["value"] == float(server.log(run).split()[-1]) > 0
    server.server.kill(signal.SIGTERM)
    server.server.start()
    assert server.json("results", "--name", "torchvision-train", "--metric", "ips") == before
