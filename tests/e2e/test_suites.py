"""Suites: verdicts, filters, history and schedules for each benchmark of a harness."""

import json
import os

import pytest
from harness import wait_for
from suites import PLANTS, plant
from test_tracking import NEVER, commit, hook, night, origins, settled  # noqa: F401

# It writes Google Benchmark's file from lines of "name time [noise]", and notes each filter.
HARNESS = """
    import json, os, re, sys
    wanted = os.environ["BENCHLANE_FILTER"]
    print("filter:", wanted)
    rows = []
    for name, time, *noise in map(str.split, open(sys.argv[1])):
        if not re.search(wanted if len(sys.argv) < 3 else wanted and sys.argv[2], name):
            continue
        row = {"name": name, "time_unit": "us"}
        if time in ("error_occurred", "skipped"):
            row.update({time: True, "error_message": "no <b>device", "real_time": 0})
        else:
            step = int(os.environ["BENCHLANE_REPEAT"]) % 2 * 2 - 1
            row["real_time"] = float(time) * (1 + step * float(*noise or [0]) + 1e-5 * step)
            row["cpu_time"] = row["real_time"]
        rows.append(row)
    json.dump({"context": {}, "benchmarks": rows}, open(os.environ["BENCHLANE_OUT"] + "/o", "w"))
    """
JOB = """
    name: suite
    presets: [google-benchmark]
    variants: {old: {file: old}, new: {file: new}}
    run: /usr/bin/python3 harness.py $file
    """
STILL = "".join(f"still{i} 10.123\n" for i in range(12))


def suite(box, old, new):
    box.write("harness.py", HARNESS)
    box.write("old", STILL + old)
    box.write("new", STILL + new)


def verdicts(box, code=0):
    return {row["params"]["benchmark"]: row for row in box.json("compare", code=code)}


def filters(box):
    runs = sorted(box.status()["runs"], key=lambda run: run["id"])
    return [box.log(run).decode().removeprefix("filter:").strip() for run in runs]


def test_the_verdict_opens_with_one_line_and_lists_what_moved(fleet):
    old = "slow 10\nworst 10\nfast 10\nlost 5\nbroken error_occurred\n"
    suite(fleet, old, "slow 12\nworst 15\nfast 5\nadded 5\nbroken error_occurred\n")
    lines = fleet.run(JOB, "-q", "--gate", code=3).stdout.strip().splitlines()
    assert lines[0] == "2 slower, 1 gone (lost), 1 faster, 1 new, 1 failed before, 12 unchanged"
    names = [line.split()[0] for line in lines[3:9]]
    assert names == ["worst", "slow", "lost", "fast", "added", "broken"]
    assert "still" not in "".join(lines)
    assert fleet.cli("compare", "--all").stdout.count("still") == 12
    assert verdicts(fleet)["broken"]["reason"] == "each side failed: no <b>device"
    rows = fleet.json("results", "--where", "benchmark=slow", "--metric", "real_time")
    assert [round(row["value"], -1) for row in rows] == [10000, 12000]


@pytest.mark.parametrize(
    ("new", "code", "verdict"),
    [("x error_occurred", 3, "newly_failed"), ("x skipped", 0, "skipped"), ("", 0, "gone")],
)
def test_only_a_benchmark_that_newly_fails_closes_the_gate(fleet, new, code, verdict):
    suite(fleet, "x 10", new)
    fleet.run(JOB, "--gate", code=code)
    assert verdicts(fleet, code=1 if code else 0)["x"]["verdict"] == verdict


def test_later_pairs_run_only_what_is_undecided_and_give_no_wall_time(fleet):
    suite(fleet, "a[1] 10\nslow 10\n", "a[1] 10 0.02\nslow 12\n")
    fleet.run(JOB, "--gate", code=3)
    rows, seen = verdicts(fleet), filters(fleet)
    whole = rows["slow"]["pairs"]
    assert rows["a[1]"]["pairs"] == len(seen) / 2 > whole
    assert seen == [""] * 2 * whole + [r"^(a\[1])$"] * (len(seen) - 2 * whole)
    assert [rows[name]["verdict"] for name in ("a[1]", "slow")] == ["same", "worse"]
    assert [row["n"] for row in fleet.json("results", "--metric", "wall_time")] == [whole] * 2

    fleet.cli("results", "last", "--reparse", "job.yaml")
    assert verdicts(fleet) == rows
    fleet.cli("extend", "--repeat", "2", code=3)
    assert verdicts(fleet)["a[1]"]["pairs"] == rows["a[1]"]["pairs"] + 2


def test_a_filter_that_the_harness_misreads_is_given_up(fleet):
    suite(fleet, "a 10\n", "a 10 0.02\n")
    fleet.run(JOB.replace("$file\n", "$file nothing\n"), "--gate")
    assert [each for each in filters(fleet) if each] == ["^(a)$"] * 2
    assert verdicts(fleet)["a"]["verdict"] == "same"


def test_no_run_is_filtered_while_a_figure_of_the_whole_process_is_undecided(fleet):
    suite(fleet, "a 10\n", "a 10 0.02\n")
    # As noisy as `a`, whichever side of a pair goes first.
    size = "old=0 new=1; echo size $((1000 + $file * (BENCHLANE_REPEAT % 2 * 40 - 20)))"
    noisy = JOB.replace("$file\n", f"$file; {size}\n")
    fleet.run(noisy + "metrics: {size: {after: size, better: lower}}", "--gate")
    pairs = {row["metric"]: row["pairs"] for row in fleet.json("compare")}
    assert not any(line.startswith("^") for line in filters(fleet))
    assert pairs["size"] == len(filters(fleet)) / 2 > 6


def test_a_known_file_without_its_preset_gets_a_hint(fleet):
    fleet.write("o.json", '{"results": [{"command": "a", "mean": 1, "median": 1}]}')
    assert "`presets: [hyperfine]`" in fleet.run("run: cp o.json $BENCHLANE_OUT").stdout
    fleet.run("{run: cp o.json $BENCHLANE_OUT, presets: nvbench}", code=1)
    assert "`presets: [hyperfine]`" in fleet.reason()


def test_a_duet_refuses_a_harnesss_own_times(fleet):
    suite(fleet, "", "")
    assert "compare in pairs" in fleet.run(JOB, "--duet", code=2).stderr


def test_a_schedule_confirms_bisects_and_alerts_once_for_all_that_moved(fleet, hook):  # noqa: F811
    def set_times(slowed, last="1"):
        lines = "".join(f"b{i} {slowed + i * slowed}\n" for i in range(30))
        fleet.write("times", f"{lines}{STILL}last {last}\n")

    fleet.git("init", "-q", "-b", "main")
    fleet.write("harness.py", HARNESS)
    fleet.write(
        "job.yaml",
        f"name: nightly\nsource: {{git: {fleet.work}, ref: main}}\n"
        "presets: [google-benchmark]\nrun: /usr/bin/python3 harness.py times\n",
    )
    set_times(1.0001)
    commit(fleet)
    fleet.cli("schedule", "add", "job.yaml", *NEVER, "--bisect", "--alert-failures")
    night(fleet)
    commit(fleet)
    set_times(1.3001)
    culprit = commit(fleet)
    commit(fleet)
    night(fleet)

    (inquiry,) = settled(fleet, 1)
    assert (inquiry["culprit"], len(inquiry["subjects"])) == (culprit, 30)
    (alert,) = wait_for(lambda: hook.bodies)
    assert (len(alert["others"]), alert["culprit"]) == (29, culprit)
    assert origins(fleet)[2:4] == ["confirm", "bisect"]
    confirming, probing = fleet.status(3), fleet.status(4)
    assert len(confirming["cases"]) == 1
    assert fleet.log(confirming["runs"][0]).count(b"|") == 29
    assert f"^({alert['params']['benchmark']})$" in fleet.log(probing["runs"][0]).decode()
    assert len(fleet.json("changes", "nightly")) == 30

    set_times(1.3001, last="error_occurred")
    for _ in range(3):
        commit(fleet)
        night(fleet)
    wait_for(lambda: len(hook.bodies) > 1)
    assert [body["kind"] for body in hook.bodies] == ["regression", "failure"]
    assert "last failed: no &lt;b&gt;device" in hook.bodies[1]["text"]
    assert len(fleet.json("inquiries")) == 1


def test_an_extension_leaves_the_decided_rows_as_they_are(fleet):
    suite(fleet, "a 10\nslow 10\n", "a 10 0.04\nslow 12\n")
    fleet.run(JOB, "--repeat", "8")
    before = verdicts(fleet)
    fleet.cli("extend", "--repeat", "4")
    after = verdicts(fleet)
    assert after.pop("a")["pairs"] == before.pop("a")["pairs"] + 4
    # The interval is not among them: a look that more could follow has a wider one.
    for field in ("pairs", "verdict", "ratio"):
        assert after["slow"][field] == before["slow"][field]


def test_a_bisect_follows_the_slowdown_and_lists_what_else_moved(fleet):
    fleet.git("init", "-q", "-b", "main")
    fleet.write("harness.py", HARNESS)
    fleet.write("job.yaml", "presets: google-benchmark\nrun: /usr/bin/python3 harness.py times\n")
    commits = []
    for slow, fast, last in [(10, 10, 1), (13, 10, 1), (13, 2, 1), (13, 2, "error_occurred")]:
        fleet.write("times", f"slow {slow}.01\nfast {fast}.01\nlast {last}\nstill 1.01\n")
        commits.append(commit(fleet))
    ends = ("job.yaml", "--good", commits[0], "--bad", commits[3])
    found = fleet.json("bisect", *ends)
    assert found["culprit"] == commits[1]
    assert [each["params"]["benchmark"] for each in found["subjects"]] == ["slow", "fast", "last"]
    assert fleet.json("bisect", *ends, "--benchmark", "fast")["culprit"] == commits[2]


def saved_run(day, seconds, commit_id):
    stats = {"median": seconds, "mean": seconds}
    return json.dumps(
        {
            "machine_info": {},
            "commit_info": {"id": commit_id, "dirty": False},
            "datetime": f"2025-03-{day:02}T10:00:00.123456",
            "benchmarks": [{"fullname": "t.py::a", "stats": stats}],
        }
    )


def test_a_folder_of_old_results_becomes_a_history_that_record_continues(server):
    for day in range(1, 13):
        seconds = (1e-5 if day < 7 else 2e-5) + day * 1e-9
        server.write(f"old/{13 - day}.json", saved_run(day, seconds, f"{day:040x}"))
    server.write("old/README", "notes")
    server.write("old/cut.json", saved_run(20, 1, "a")[:-9])
    assert "--name" in server.cli("import", "old", code=2).stderr
    said = server.cli("import", "old", "--name", "py").stderr
    assert "imported 24 points" in said
    assert "cut.json" in said
    assert "24 were there already" in server.cli("import", "old", "--name", "py").stderr
    (change,) = server.json("changes", "py")
    assert (change["params"], change["metric"]) == ({"benchmark": "t.py::a"}, "time")

    server.write("ci.json", saved_run(13, 2e-5, "unversioned"))
    server.cli("record", "--name", "py", "ci.json", "--commit", "abc123")
    (series,) = server.json("history", "py")
    points = series["points"]
    assert (len(points), points[-1]["commit"]) == (13, "abc123")
    server.cli("record", "--name", "py", "old/cut.json", code=2)


def test_imported_files_of_different_loads_are_different_series(server):
    for day, load in enumerate([1, 64, 1, 64], 1):
        result = {"model_id": "m", "max_concurrency": load, "request_throughput": 1}
        server.write(f"old/2025-01-0{day}.json", json.dumps({**result, "output_throughput": load}))
    server.cli("import", "old", "--name", "llm")
    series = [(s["params"], len(s["points"])) for s in server.json("history", "llm")]
    assert series == [({"max_concurrency": load, "model_id": "m"}, 2) for load in ("1", "64")]
    said = server.cli("record", "--name", "llm", "old/2025-01-02.json", "--date", "2025-02-01")
    assert "had 2 points" in said.stdout


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"linux/1": 1, "linux/2": 3, "mac/1": 2}, "the same period"),
        ({"1/sort": 1, "1/hash": 2, "2/sort": 3, "2/hash": 4}, "in several folders"),
    ],
)
def test_folders_of_two_machines_or_programs_are_not_poured_into_one_series(server, files, message):
    for name, day in files.items():
        server.write(f"old/{name}.json", saved_run(day, day, "a"))
    assert message in server.cli("import", "old", "--name", "py", code=2).stderr
    assert server.json("jobs") == []


def test_parse_reads_a_file_or_a_pipe_with_no_server(box):
    file = box.write("o.json", saved_run(1, 0.5, "a"))
    wanted = {"time": {"t.py::a": 0.5}, "time_mean": {"t.py::a": 0.5}}
    assert box.json("parse", file) == wanted
    read, write = os.pipe()
    os.write(write, file.read_bytes())
    os.close(write)
    assert box.json("parse", "-", stdin=read) == wanted
    os.close(read)
    file.write_text(file.read_text(), encoding="utf-16")
    assert "UTF-16" in box.cli("parse", file, code=2).stderr


@pytest.mark.parametrize("example", PLANTS)
def test_each_example_gives_its_fifty_benchmarks(fleet, example):
    name = plant(fleet, example, 0.15)
    fleet.cli("run", "job.yaml")
    rows = fleet.json("results", "--metric", "real_time", "--metric", "time")
    times = {row["params"]["benchmark"]: row["value"] for row in rows}
    assert len(times) == 50
    assert name in times
    assert min(times.values()) > 0


# Two of four benchmarks report a figure that is noisy on one side, so they alone stay undecided.
REAL_HARNESSES = {
    "google-benchmark": (
        "bench.cc",
        """
        #include <benchmark/benchmark.h>
        #include <cstdlib>
        int main(int argc, char** argv) {
          const double noise = (atoi(getenv("BENCHLANE_REPEAT")) % 2 - 0.5) * atof(getenv("noise"));
          int place = 0;
          for (const char* name : {"a<T[2]>{x}/1.5", "b (c|d)+*?^$", "a<T[2]>{x}/1.55", "e"}) {
            benchmark::RegisterBenchmark(name, [=, own = place++](benchmark::State& state) {
              for (auto _ : state) benchmark::ClobberMemory();
              state.counters["work"] = 1.2345 + noise * (own < 2 ? 1 : 0.001);
            })->Iterations(1000);
          }
          benchmark::Initialize(&argc, argv);
          benchmark::RunSpecifiedBenchmarks();
        }
        """,
        "prepare: {build: g++ bench.cc -lbenchmark}\n"
        'run: ./a.out --benchmark_out=$BENCHLANE_OUT/o --benchmark_filter="$BENCHLANE_FILTER"\n'
        "formats: {google-benchmark: {fields: {work: work}}}\n",
    ),
    "pytest-benchmark": (
        "test_it.py",
        """
        import os, pytest
        @pytest.mark.parametrize("case", ["a::b-1.5", "two (words)", "c", "d"])
        def test_it(benchmark, case):
            noise = (int(os.environ["BENCHLANE_REPEAT"]) % 2 - 0.5) * float(os.environ["noise"])
            benchmark.extra_info["work"] = 1.2345 + noise * (1 if len(case) > 1 else 0.001)
            benchmark.pedantic(sorted, [range(1000)])
        """,
        "run: /usr/bin/python3 -m pytest --benchmark-json=$BENCHLANE_OUT/o"
        ' -k "$BENCHLANE_FILTER"\n'
        "formats: {pytest-benchmark: {fields: {work: extra_info.work}}}\n",
    ),
}


@pytest.mark.parametrize("preset", REAL_HARNESSES)
def test_the_real_harness_takes_its_filter_whatever_the_names(fleet, preset):
    file, code, keys = REAL_HARNESSES[preset]
    fleet.write(file, code)
    fleet.run(
        f"presets: {preset}\n{keys}variants: {{a: {{noise: 0.0001}}, b: {{noise: 0.034}}}}\n"
        "metrics: {work: {better: lower}}\ncompare: {metric: work}\nrepeat: {max: 30}\n"
    )
    pairs = [row["pairs"] for row in verdicts(fleet).values()]
    assert pairs[0] == pairs[1] > pairs[2] + 1 == pairs[3] + 1
    last = max(run["id"] for run in fleet.status()["runs"])
    fleet.cli("download", "--run", last, "-o", "got")
    (result,) = (fleet.work / "got").rglob("o")
    assert len(json.loads(result.read_text())["benchmarks"]) == 2
