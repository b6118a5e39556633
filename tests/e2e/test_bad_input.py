"""Mistakes get a message that names the cause, and the documented exit code."""

import json
import os
from pathlib import Path

import pytest
from harness import BIN


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("run: x\nrepeats: 5\n", 'job.yaml:2: unknown key "repeats"; did you mean "repeat"?'),
        ("run: x\ntimeout: 30\n", "job.yaml:2: "),
        ("run: x\nrun: y\n", "job.yaml:2: "),
        ("run: x\nmatrix: {" + ",".join(f"{a}: [1,2,3,4,5,6,7]" for a in "abcdef") + "}", "100"),
        ("run: x\n#" + "x" * (1 << 20), "limit of 1 MiB"),
    ],
    ids=["key", "unit", "twice", "cases", "size"],
)
def test_a_bad_job_is_refused_before_anything_starts(box, job, message):
    box.write("job.yaml", job)
    assert message in box.cli("run", "job.yaml", code=2).stderr
    assert box.processes() == []


def test_a_job_saved_on_windows_works(fleet):
    job = '\ufeffparams:\n  word: é\nrun: |\n  echo "[$word]"\n  echo two\n'
    (fleet.work / "job.yaml").write_bytes(job.replace("\n", "\r\n").encode())
    fleet.cli("run", "job.yaml")
    assert fleet.cli("logs", text=False).stdout == "[é]\ntwo\n".encode()


def test_an_oversized_source_is_refused_naming_its_largest_file(server):
    os.truncate(server.write("weights/model.bin", ""), 3 << 30)
    assert '"weights/model.bin" (3 GiB)' in server.run("run: x", code=2).stderr
    assert server.json("jobs") == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("staus", 'did you mean "status"'),
        ("run", "give a job file, or a command after --"),
        ("run absent.yaml", "absent.yaml: No such file"),
        ("run python train.py", "--"),
        ("run --repeat many -- true", "repeat"),
        ("status 99", "there is no job 99"),
        ("status first", 'an id, a tag or "last"'),
        ("logs --run 5", "there is no run 5"),
        ("results --where model", "NAME=VALUE"),
        ("results --since yesterday", "7d"),
        ("jobs --format xml", "xml"),
        ("agents drain nobody", 'no agent is named "nobody"'),
        ("login /dev/null", "is not an access file"),
        ("parse absent.log --preset paddle", "absent.log"),
        ("parse /dev/null --preset padle", 'did you mean "paddle"'),
    ],
)
def test_bad_usage_exits_with_2(server, words, message):
    assert message in server.cli(*words.split(), code=2).stderr


def test_a_server_that_is_gone_exits_with_4(server):
    server.server.kill()
    assert (
        f"cannot reach the server at 127.0.0.1:{server.port}" in server.cli("jobs", code=4).stderr
    )


def test_output_that_cannot_be_written_is_an_error(server):
    with open("/dev/full", "w") as full:
        assert "No space" in server.cli("token", "list", stdout=full, code=2).stderr


def test_a_second_server_or_agent_is_refused(fleet):
    def refusal(*argv):
        with (fleet.root / "second.txt").open("w+") as output:
            assert fleet.start(argv, stderr=output).wait() != 0
            return Path(output.name).read_text()

    server, agent = (
        BIN / "benchlane-server",
        [BIN / "benchlane-agent", "--access", fleet.agent_access],
    )
    same_data = refusal(server, "--data", fleet.data, "--listen", "127.0.0.1:0")
    assert f"in use by process {fleet.server.process.pid}" in same_data
    same_port = refusal(
        server, "--data", fleet.root / "other", "--listen", f"127.0.0.1:{fleet.port}"
    )
    assert "port is in use" in same_port
    assert "in use by process" in refusal(*agent, "--state", fleet.box_agent.state)
    assert "another agent is named" in refusal(*agent, "--state", fleet.root / "s", "--name", "box")
    fleet.run("run: 'true'")


def test_parse_gives_paddles_figure_and_never_zero(box):
    log = box.write(
        "a.log", "".join(f"\x1b[32mloss: 0.{n}, ips: {n} images/s\r" for n in range(1, 21))
    )
    assert box.json("parse", log, "--preset", "paddle", "--devices", "8") == {
        "ips": 92,
        "loss": 0.2,
    }
    few = box.cli("parse", log, "--preset", "paddle", "--skip", "10", "--format", "json", code=1)
    assert "ips" not in json.loads(few.stdout) and "20" in few.stderr
    job = box.write("job.yaml", '{run: x, metrics: {top: {after: "ips:", reduce: max}}}')
    assert box.json("parse", log, "--job", job) == {"top": 20}
    assert box.processes() == []


def test_parse_agrees_with_paddle_on_real_logs(box):
    if not (corpus := os.environ.get("BENCHLANE_CORPUS")):
        pytest.skip("BENCHLANE_CORPUS is not set")
    logs = json.loads(Path(corpus, "logs/expected.json").read_text())["logs"]
    checks = [(log["file"], each) for log in logs for each in log["expected"].get("analysis", [])]
    assert checks
    for file, expected in checks:
        flags = [
            "--devices",
            expected["device_num"].split("C")[1],
            "--skip",
            expected["skip_steps"],
        ]
        path, code = Path(corpus, "logs", file), 0 if expected["ips"] else 1
        found = box.json("parse", path, "--preset", "paddle", *flags, code=code)
        assert found.get("ips") == (
            pytest.approx(expected["ips"], abs=0.001) if code == 0 else None
        )
