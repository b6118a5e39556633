"""Exports of Nsight Systems: real ones, small ones of our own, and files that only seem to be."""

import gzip
import json
import os
import sqlite3
from pathlib import Path

import pytest

WORK = "start, end, deviceId, globalPid, correlationId"
TABLES = {
    "StringIds": "id INTEGER PRIMARY KEY, value",
    "TARGET_INFO_SYSTEM_ENV": "name, value",
    "TARGET_INFO_GPU": "id, cuDevice, name",
    "TARGET_INFO_CUDA_DEVICE": "pid, cudaId, gpuId",
    "DIAGNOSTIC_EVENT": "text",
    "NVTX_EVENTS": "start, end, globalTid, text, textId",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, globalTid, correlationId, nameId",
    "CUPTI_ACTIVITY_KIND_KERNEL": f"{WORK}, demangledName",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": WORK,
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION": WORK,
}
STRINGS = ["cudaLaunchKernel_v7000", "cudaGraphLaunch_v10000", "gemm<'\\n'>", "load", "step 2"]
LAUNCH, GRAPH_LAUNCH, GEMM, LOAD, STEP_2 = range(5)
ONE, TWO = 1 << 24, 2 << 24


def export(path, script="", **rows):
    """Each keyword is the end of a table's name. As in a real one, an empty table is left out."""
    rows = {"StringIds": list(enumerate(STRINGS)), "ENV": [("env", "TOKEN=hunter2")], **rows}
    with sqlite3.connect(path) as db:
        for end, values in rows.items():
            (name,) = (name for name in TABLES if name.endswith(end))
            db.execute(f"CREATE TABLE {name} ({TABLES[name]})")
            db.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(values[0]))})", values)
        db.executescript(script)
    db.close()
    return path


def two_steps(path):
    """A load, two steps whose second kernel is launched by another thread, and a save."""
    calls = [(5, ONE + 1, 1), (100, ONE + 1, 2), (150, ONE + 2, 3), (200, ONE + 1, 4)]
    calls += [(250, ONE + 2, 6), (300, ONE + 1, 7)]
    kernels = [(10, 60, 1, LOAD), (110, 130, 2, GEMM), (160, 190, 3, GEMM), (210, 220, 4, GEMM)]
    # The call of the first was not recorded, and the second runs after its step has ended.
    kernels += [(220, 230, 5, GEMM), (290, 320, 6, GEMM), (320, 900, 7, LOAD)]
    return export(
        path,
        RUNTIME=[(*call, LAUNCH) for call in calls],
        KERNEL=[(start, end, 0, ONE, number, name) for start, end, number, name in kernels],
        NVTX_EVENTS=[
            (100, 200, ONE + 1, "step_1", None),
            (200, 300, ONE + 1, None, STEP_2),
            (0, 900, ONE + 1, "steps", None),
            (0, 800, ONE + 1, "step", None),
            (50, None, ONE + 1, "step", None),
        ],
    )


def test_real_exports_give_their_figures(box):
    if not os.environ.get("BENCHLANE_CORPUS"):
        pytest.skip("BENCHLANE_CORPUS is not set")
    folder = Path(os.environ["BENCHLANE_CORPUS"]) / "nsight"
    figures = ["total", "busy", "idle", "compute", "communication", "overlap", "memory"]
    files = json.loads((folder / "MANIFEST.json").read_text())["files"]
    assert len(files) >= 4
    for file in files:
        if "no CUDA table" in file["note"]:
            assert "no CUDA activity" in box.cli("profile", folder / file["file"], code=1).stderr
            continue
        (found,) = box.json("profile", folder / file["file"])
        expected = file["expected"].get("devices", {})
        devices = [(device, expected[str(device["device"])]) for device in found["devices"]]
        for ours, theirs in [(found, file["expected"]), *devices]:
            assert [ours[f"{name}_ns"] for name in figures] == [theirs[f"{n}_ns"] for n in figures]
            kernels = [kernel for kernel in ours["kernels"] if kernel["kind"] != "memory"]
            top = [
                {key: kernel[key] for key in ("name", "count", "total_ns")} for kernel in kernels
            ]
            assert top[:3] == theirs["top_by_demangled_name"]
        assert len(found["devices"]) == (2 if "2gpu" in file["file"] else 0)


def test_a_named_range_is_a_step_and_bounds_the_figures(box):
    file = two_steps(box.work / "a.sqlite")
    (whole,) = box.json("profile", file)
    assert (whole["total_ns"], whole["busy_ns"], whole["steps"]) == (890, 730, None)
    (stepped,) = box.json("profile", file, "--step", "step")
    assert (stepped["total_ns"], stepped["busy_ns"], stepped["steps"]) == (210, 100, 2)
    assert [(k["name"], k["count"]) for k in stepped["kernels"]] == [(STRINGS[GEMM], 5)]
    refusal = box.cli("profile", file, "--step", "iter", code=2).stderr
    assert 'no NVTX range "iter"; its longest are "steps", "step"' in refusal

    packed = box.work / "b.sqlite.gz"
    packed.write_bytes(gzip.compress(file.read_bytes()))
    with packed.open("rb") as stream:
        assert box.json("profile", "-", stdin=stream)[0]["busy_ns"] == 730
    assert "hunter2" not in box.cli("profile", file, "--format", "json").stdout


def test_processes_that_each_call_their_gpu_0_are_kept_apart(box):
    file = export(
        box.work / "a.sqlite",
        KERNEL=[(0, 10, 0, ONE, 1, GEMM), (0, 30, 0, TWO, 1, GEMM)],
        SYNCHRONIZATION=[(0, 99, 0, ONE, 2)],
        CUDA_DEVICE=[(1, 0, 4), (2, 0, 5)],
        INFO_GPU=[(0, 0, "other"), (4, 1, "A"), (5, 2, "B")],
    )
    devices = box.json("profile", file)[0]["devices"]
    assert [(d["device"], d["device_model"], d["busy_ns"]) for d in devices] == [
        (4, "A", 10),
        (5, "B", 30),
    ]


def test_time_in_graphs_is_busy_and_never_passes_for_compute_or_idle(fleet):
    calls = [(0, ONE, number, LAUNCH) for number in range(50)] + [(5, ONE, 50, GRAPH_LAUNCH)]
    work = {"RUNTIME": calls, "KERNEL": [(0, 10, 0, ONE, 1, GEMM), (990, 1000, 0, ONE, 2, GEMM)]}
    whole = export(fleet.work / "whole.sqlite", GRAPH_TRACE=[(10, 900, 0, ONE, 50)], **work)
    (found,) = fleet.json("profile", whole)
    assert (found["busy_ns"], found["bound"]) == (910, None)
    assert "--cuda-graph-trace=node" in fleet.cli("profile", whole).stderr
    fleet.run("{run: cp whole.sqlite $BENCHLANE_OUT, repeat: 0, profile: {repeat: 1}}")
    metrics = {row["metric"] for row in fleet.json("results", "last")}
    assert metrics == {"profile_total", "profile_busy", "profile_idle"}

    lost = export(fleet.work / "lost.sqlite", RUNTIME=calls[-3:], KERNEL=work["KERNEL"])
    assert fleet.json("profile", lost)[0]["bound"] is None
    assert "has nothing of them" in fleet.cli("profile", lost).stderr


@pytest.mark.parametrize(("kernels", "bound"), [(100, "compute"), (90, None)])
def test_a_loss_that_nsys_admits_and_the_counts_show_takes_the_bound_away(box, kernels, bound):
    file = export(
        box.work / "a.sqlite",
        RUNTIME=[(n, ONE, n, LAUNCH) for n in range(100)],
        KERNEL=[(n, n + 1, 0, ONE, n, GEMM) for n in range(kernels)],
        DIAGNOSTIC_EVENT=[("Not all CUDA events might have been collected.",)],
    )
    assert box.json("profile", file)[0]["bound"] == bound
    refusal = box.cli("profile", file, "--step", "x", code=2).stderr
    assert "no NVTX range" in refusal


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"DROP TABLE {KERNELS}; CREATE VIEW {KERNELS} AS {ENDLESS}", "is a view"),
        (f"DROP TABLE StringIds; CREATE VIEW StringIds AS {ENDLESS}", "lacks the table StringIds"),
        (
            f"DROP TABLE {KERNELS}; CREATE TABLE {KERNELS} (end, deviceId, start AS (1))",
            "no column start",
        ),
        ("".join(f"CREATE TABLE t{n} (x);" for n in range(4000)).join(("BEGIN;", "END")), "longer"),
        (
            # Without an index, each name is a scan of them all.
            f"DROP TABLE StringIds; CREATE TABLE StringIds AS SELECT i AS id, 'x' AS value FROM "
            f"({ENDLESS} LIMIT 20000);"
            f"INSERT INTO {KERNELS} SELECT 1, 2, 0, 0, 0, id FROM StringIds",
            "far longer",
        ),
        ("CREATE TABLE rocpd_metadata (tag, value)", "a file of rocprof"),
    ],
    ids=["view", "view of names", "generated", "tables", "no index", "rocpd"],
)
def test_a_database_that_is_no_plain_export_is_refused(box, script, words):
    file = export(box.work / "a.sqlite", script, KERNEL=[(0, 10, 0, ONE, 1, GEMM)])
    (box.root / "tmp").mkdir()
    assert words in box.cli("profile", file, code=2, env={"TMPDIR": box.root / "tmp"}).stderr
    assert list((box.root / "tmp").iterdir()) == []


def test_a_cut_export_gives_no_figures(box):
    kernels = [(n, n + 1, 0, ONE, n, GEMM) for n in range(5000)]
    file = export(box.work / "a.sqlite", KERNEL=kernels)
    whole = file.read_bytes()
    for size in (50, 4096, len(whole) // 2, len(whole) - 4096, len(whole) - 100):
        file.write_bytes(whole[:size])
        assert "damaged or cut short" in box.cli("profile", file, code=2).stderr, size


def test_other_profilers_files_are_named_with_what_to_do(box):
    advice = {
        "a/run.nsys-rep": "nsys export --type sqlite",
        "b/7_results.db": "a file of rocprof",
        "c/7_kernel_trace.csv": "a file of rocprof",
        "d/host.xplane.pb": "a profile of JAX",
    }
    for name, words in advice.items():
        file = box.write(name, "whatever,it\nholds,1\n")
        assert words in box.cli("profile", file, code=2).stderr
        assert words in box.cli("profile", file.parent, code=1).stderr
    renamed = box.write("report.bin", "NVIDIA Tegra Profiler Report 2025@1@")
    assert advice["a/run.nsys-rep"] in box.cli("profile", renamed, code=2).stderr
    two_steps(box.work / "a/run.sqlite")
    with sqlite3.connect(box.work / "a/study.sqlite") as other:
        other.execute("CREATE TABLE trials (x)")
    assert box.cli("profile", "a").stderr == ""

    events = [
        {"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}},
        {"ph": "X", "pid": 1, "tid": 13, "ts": 1.5, "dur": 2.5, "name": "fusion"},
    ]
    jax = box.write("host.trace.json", json.dumps({"traceEvents": events}))
    assert advice["d/host.xplane.pb"] in box.cli("profile", jax, code=1).stderr


@pytest.mark.parametrize(
    "run", ['greet "$who"', "[sh, -c, 'echo hello $BENCHLANE_KIND']"], ids=["shell", "words"]
)
def test_the_tool_wraps_profile_runs_and_its_export_is_analysed(fleet, run):
    two_steps(fleet.work / "recorded")
    # Stands in for nsys, of which only the command line is known.
    nsys = """\
        #!/bin/bash
        [[ $1 == profile && $* == *--discard-environment=true*--export=sqlite* ]] || exit 9
        shift; while [[ $1 == --* ]]; do [[ $1 != --output=* ]] || out=${1#*=}; shift; done
        "$@" && cp recorded "$out.sqlite" && touch "$out.nsys-rep"
        """
    fleet.write("bin/nsys", nsys).chmod(0o755)
    job = f"""
        setup: PATH=$PWD/bin:$PATH; who=$BENCHLANE_KIND; greet() {{ echo hello "$1"; }}
        run: {run}
        profile: {{tool: nsys, step: step}}
        """
    fleet.run(job)
    runs = fleet.status()["runs"]
    assert [fleet.log(run) for run in runs] == [b"hello measure\n", b"hello profile\n"]
    assert runs[1]["notes"] == []
    assert fleet.values("profile_busy") == [pytest.approx(100e-6)]
    assert fleet.json("profile", "last")[0]["steps"] == 2
