"""`benchlane tipc dy2static`, with a stand-in for the trainer."""

import pytest
from tipc_repository import CONFIG, block, how_started, make_repository, with_paddle

COMMAND = ["dy2static", CONFIG, "--vendor", "cpu"]
SET_UP = "echo seeded >> model.yml && export SEED='4 2'"


@pytest.fixture
def repository(server):
    server.start_agent(env=with_paddle(server))
    make_repository(server, "PaddleNLP/tests", block("base_train", SET_UP))
    server.write("model.yml", "width\n")
    server.write("SHOW", "model.yml")
    return server


def set_losses(box, dygraph, to_static):
    for name, losses in (("train.log", dygraph), ("static.log", to_static)):
        box.write(name, "".join(f"step_idx: 1, avg loss: {loss},\n" for loss in losses.split()))


def outputs(box):
    folder = box.work / "test_tipc/output/toy/lite_train_lite_infer"
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_equal_losses_match_after_the_set_up_command_ran_once_in_a_copy(repository):
    set_losses(repository, "1.500 0.0 1.2e-05", "1.5 0 0.000012")
    assert [row["verdict"] for row in repository.json("tipc", *COMMAND)] == ["match"]
    files = outputs(repository)
    planned = repository.json("tipc", *COMMAND, "--dry-run")["runs"]
    for side, run in zip(["dygraph", "dy2static"], planned[1:], strict=True):
        log = files.pop(f"base_train_python_train_infer_{side}_output.txt")
        started = how_started(log)
        assert "width\nseeded\n\n" in log and started["env"]["SEED"] == "4 2"
        assert started["env"]["FLAGS_cudnn_deterministic"] == "True"
        here = [word.replace(started["cwd"], str(repository.work)) for word in started["argv"]]
        assert (here, "--to_static" in here) == (run["argv"][1:], side == "dy2static")
    assert "Run successfully" in files.pop("results_python.log")
    assert files == {
        "dy2static_base_train.txt": block("base_train", SET_UP).replace("0|0,1", "0"),
        "base_train_dygraph_loss.txt": "1.5 0.0 1.2e-05\n",
        "base_train_dy2static_loss.txt": "1.5 0.0 1.2e-05\n",
        "base_train_diff_log.txt": "",
    }
    assert (repository.work / "model.yml").read_text() == "width\n"


def test_a_mismatch_exits_with_three_unless_a_tolerance_covers_it(repository):
    set_losses(repository, "3.5 2.25", "3.5 2.250001")
    (row,) = repository.json("tipc", *COMMAND, code=3)
    assert (row["verdict"], row["first_step"]) == ("diverged", 1)
    files = outputs(repository)
    assert files["base_train_dygraph_loss.txt"] == "3.5 2.25\n"
    diff = f"1c1\n< 3.5 2.25\n---\n> 3.5 2.250001\n{row['message']}\n"
    assert (files["base_train_diff_log.txt"], "Run failed" in files["results_python.log"]) == (
        diff,
        True,
    )
    repository.cli("tipc", *COMMAND, "--rtol", "1e-5")
    assert "Run failed" not in outputs(repository)["results_python.log"]


@pytest.mark.parametrize("losses", [("1.5 nan 0.0 1.2e-05", "1.5 1.2"), ("1.5 nan", "1.5 nan")])
def test_what_upstream_dropped_from_the_losses_diverges(repository, losses):
    set_losses(repository, *losses)
    repository.cli("tipc", *COMMAND, code=3)
    assert "Run failed" in outputs(repository)["results_python.log"]


def test_a_failed_trainer_fails_its_block_and_a_failed_set_up_does_not(repository):
    broken = block("amp_train", command="train.py --broken")
    repository.write(CONFIG, block("base_train", "false") + broken)
    repository.write("FAIL", "--broken")
    set_losses(repository, "1.5", "1.5")
    shown = repository.cli("tipc", *COMMAND, code=1)
    assert 'the set-up command of "base_train" failed' in shown.stderr
    lines = outputs(repository)["results_python.log"].splitlines()
    assert [line.split()[2] for line in lines] == ["successfully", "failed"]


def test_the_emitted_job_gives_the_verdict_too(repository):
    set_losses(repository, "1.5", "1.25")
    emitted = repository.cli("tipc", *COMMAND, "--emit").stdout
    assert "diverged" in repository.run(emitted, code=3).stdout
