"""`import benchlane`, from the source. tests/optional/wheel.sh tries the wheel."""

import json
import shutil
import subprocess
import sys
import textwrap

import pytest
from harness import BIN, PATIENCE, ROOT
from test_profile_files import event, trace

NOTEBOOK = """
    import nbclient, nbformat
    book = nbformat.read("sums.ipynb", as_version=4)
    nbclient.NotebookClient(book).execute()
    nbformat.write(book, "done.ipynb")
    """


def python(box, script):
    box.env["PYTHONPATH"] = str(ROOT / "client/python")
    box.env["PATH"] = f"{BIN}:/usr/bin:/bin"
    argv = [sys.executable, "-B", "-c", textwrap.dedent(script)]
    child = box.start(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    out, err = child.communicate(timeout=PATIENCE)
    assert child.returncode == 0, err
    return out


def check_notebook(folder):
    cells = json.loads((folder / "done.ipynb").read_text())["cells"]
    shown = [json.dumps(cell["outputs"]) for cell in cells if cell["cell_type"] == "code"]
    assert '<progress value=\\"1.0000\\"' in shown[0] and "40000" in shown[1]
    # Twenty steps in each of five runs, for two sizes and two variants.
    assert shown[2].count("<td>100.0</td>") >= 4 and shown[3].count("<td>us</td>") == 4


def test_the_example_notebook_runs_on_a_private_server(box):
    shutil.copytree(ROOT / "examples/notebook", box.work, dirs_exist_ok=True)
    python(box, NOTEBOOK)
    check_notebook(box.work)


def test_frames_hold_what_the_commands_print(fleet):
    fleet.write("old.json", trace(event("gemm", 0, 5)))
    fleet.write("new.json", trace(event("gemm", 0, 7)))
    printed = python(
        fleet,
        """
        import benchlane, json, math
        lane = benchlane.connect()
        job = lane.submit({
            "name": "-né: #1",
            "matrix": {"value": ["1.10", "1.1"], "width": [1]},
            "variants": {"old": {"ms": 10}, "new": {"ms": 20}},
            "run": 'echo "took $ms.0$BENCHLANE_REPEAT loss 2"; echo "took $ms loss nan"',
            "metrics": {"took": {"after": "took", "better": "lower"}, "loss": {"after": "loss"}},
            "profile": {"run": 'cp $variant.json "$BENCHLANE_OUT"'},
        }, gate=True, repeat=5, set={"width": [8, 16]}).wait()
        assert (job.state, job.gate) == ("succeeded", "closed") and job.answer.startswith("4 worse")
        assert lane.job().id == job.id == lane.jobs()["id"][0]

        results = job.results()
        assert sorted(set(results["params.value"])) == ["1.1", "1.10"]
        assert results["value"].dtype == float and results["finished_at"].dt.year[0] > 2000
        assert all(map(math.isnan, job.results("loss")["value"]))
        steps = job.steps("took").query("variant == 'new' and repeat == 3 and width == '8'")
        assert list(steps["value"]) == [20.03, 20, 20.03, 20]
        assert len(job.results("took", runs=True)) == 40
        assert len(lane.results(job.name, metric="took", where={"value": ["1.1", "2"]})) == 4
        assert len(lane.history(job.name, where={"width": 8}, metric="took")) == 4
        assert set(job.verdicts(baseline=job)["ratio"]) == {1}
        assert set(job.profiles()["busy_ns"]) == set(job.kernels()["total_ns"]) == {5e6, 7e6}
        print(json.dumps(list(job.verdicts()["ratio"])))
        """,
    )
    assert json.loads(printed) == [row["ratio"] for row in fleet.json("compare")]


def test_a_refusal_is_an_error_and_a_failed_job_a_state(fleet):
    fleet.write("sub/job.yaml", "run: exit 3")
    python(
        fleet,
        f"""
        import benchlane, os, pathlib, pytest
        access = os.environ.pop("BENCHLANE_ACCESS")
        lane = benchlane.connect(access)
        with pytest.raises(benchlane.Error, match='did you mean "repeat"'):
            lane.submit({{"run": "true", "repeet": 2}})
        with pytest.raises(benchlane.Error, match="gates"):
            lane.submit({{"run": "true"}}, gates=True)
        job = lane.submit(pathlib.Path("sub/job.yaml")).wait()
        assert (job.state, job.answer, job.gate) == ("failed", None, None) and job.results().empty
        names = {{lane.submit({{"run": run}}).wait().name for run in ("test -d sub", "true")}}
        assert len(names) == 2 and list(lane.jobs()["state"]) == ["succeeded"] * 2 + ["failed"]
        assert not os.path.exists({str(fleet.root / "home/local")!r})
        """,
    )


def test_log_is_light_and_keeps_the_steps_of_workers_that_are_killed(box):
    python(
        box,
        """
        import sys
        before = set(sys.modules)
        from benchlane import log
        log(outside=1)
        assert not {"subprocess", "typing", "pandas", "grpc"} & (set(sys.modules) - before)
        """,
    )
    assert list(box.work.iterdir()) == []
    box.write(
        "train.py",
        """
        import multiprocessing, numpy, benchlane
        def work(step):
            benchlane.log(latency=numpy.float32(step), **{"a b": 1})
        benchlane.log(loss=float("inf"))
        with multiprocessing.Pool(4) as pool:
            pool.map(work, range(1000))
        benchlane.log(loss=0.5)
        """,
    )
    box.run("{run: python3 train.py, metrics: {loss: {reduce: last}}}")
    assert [box.values(name) for name in ("latency", "loss", "a b")] == [[499.5], [0.5], [1]]


@pytest.mark.parametrize("value", ["'1.5'", "True", "None", "[1]"])
def test_log_takes_only_numbers(box, value):
    python(box, f"import benchlane, pytest; pytest.raises(TypeError, benchlane.log, x={value})")
