"""Reading a job takes the same few calls however many runs it has, and little memory."""

import csv
import json
import re
import urllib.request
from pathlib import Path

import pytest

JOB = """
    source: none
    matrix: {size: [1, 2, 3], word: ['a,"b', "=c"]}
    repeat: 4
    run: |
      echo "loss $BENCHLANE_RUN.5"; echo "loss nan"; : > $BENCHLANE_OUT/empty
      seq $((BENCHLANE_RUN * 1000)) > $BENCHLANE_OUT/count
    metrics: {loss: {after: loss, reduce: first}}
    """


def count_calls(box):
    url = re.search(r"metrics are at (\S+)", box.server.output())[1]
    page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read().decode()
    return sum(map(int, re.findall(r"^benchlane_calls_total.*UserService.* (\d+)$", page, re.M)))


def test_logs_files_and_steps_come_whole_in_a_few_calls(box):
    box.start_server("--metrics", "127.0.0.1:0")
    box.start_agent("box", "--cpu-slots", "2")
    box.run(JOB)

    def read(*words):
        before = count_calls(box)
        printed = box.cli(*words).stdout
        assert 2 <= count_calls(box) - before <= 9
        return printed

    runs = range(1, 25)
    for words in (["logs"], ["logs", "--follow"]):
        shown = re.findall(r"==> run (\d+).*\nloss (.*)\nloss nan\n", read(*words))
        assert shown == [(str(run), f"{run}.5") for run in runs]
    read("download", "--out", "saved")
    for run in runs:
        folder = box.work / f"saved/run-{run}"
        assert (folder / "output.log").read_text() == f"loss {run}.5\nloss nan\n"
        assert (folder / "artifacts/empty").read_text() == ""
        assert (folder / "artifacts/count").read_text().split()[-1] == str(run * 1000)

    steps = ["results", "last", "--steps", "--metric", "loss", "--format"]
    text = read(*steps, "json")
    rows = json.loads(text)
    assert text == json.dumps(rows, indent=2) + "\n"
    expected = {(run, *step) for run in runs for step in ((0, run + 0.5), (1, "nan"))}
    assert {(row["run"], row["step"], row["value"]) for row in rows} == expected
    assert [
        (row["word"].lstrip("'"), row["run"], row["step"], row["value"])
        for row in csv.DictReader(read(*steps, "csv").splitlines())
    ] == [(r["params"]["word"], str(r["run"]), str(r["step"]), str(r["value"])) for r in rows]
    assert len(read(*steps, "table").splitlines()) == 2 + len(rows)
    assert box.json("results", "--steps", "--metric", "none") == []


@pytest.mark.parametrize("words", [["logs"], ["results", "--steps", "--format", "csv"]])
def test_a_broken_link_neither_loses_nor_repeats_a_byte(fleet, make_proxy, words):
    fleet.run(
        """
        source: none
        repeat: 5
        run: seq -f 'a long line that soon fills the window, and step %.0f.5' 600000
        metrics: {step: {after: step}}
        """,
        "--quiet",
    )
    whole = fleet.cli(*words, text=False).stdout
    proxy = make_proxy(fleet.port)
    access = proxy.access(fleet.admin_access, fleet.root / "far.access")
    reader = fleet.start_cli(*words, env={"BENCHLANE_ACCESS": str(access)})
    start = reader.stdout.read(1 << 20)
    proxy.cut()
    proxy.heal()
    start += reader.stdout.read(len(whole) - (4 << 20))
    status = Path(f"/proc/{reader.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 100_000
    assert (start + reader.stdout.read() == whole, reader.wait()) == (True, 0)
