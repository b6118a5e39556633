"""Sources, prepare stages, and what comes back."""

import json

from harness import BIN, wait_for


def test_a_large_source_travels_as_a_patch_whatever_became_of_the_last(fleet):
    for i in range(300):
        fleet.write(f"src/{i}", f"{i}\n")
    job = "run: cat src/7 src/299; ls src | wc -l"

    def edit_and_run(text):
        fleet.write("src/7", text)
        said = fleet.run(job).stderr
        assert fleet.cli("logs").stdout == f"{text}299\n300\n"
        return said

    assert "sent 301 new files" in edit_and_run("a\n")
    assert "sent 1 new file (2 B)" in edit_and_run("b\n")
    assert "sent " not in edit_and_run("a\n")
    (memo,) = (fleet.root / "home/snapshots").iterdir()
    memo.write_bytes(memo.read_bytes()[:1000])
    assert "sent 1 new file (2 B)" in edit_and_run("c\n")
    fleet.cli("prune", "--older-than", "0s")
    assert "sent 301 new files" in edit_and_run("d\n")


def test_the_folder_travels_as_it_is_now(fleet):
    fleet.git("init", "-q")
    fleet.write(".gitignore", "*.ckpt\n")
    fleet.write(".benchlaneignore", "data/\n")
    fleet.write("bench.sh", "#!/bin/sh\necho old\n").chmod(0o755)
    fleet.write("data/large", "x")
    (fleet.work / "alias").symlink_to("bench.sh")
    fleet.git("add", ".")
    fleet.git("commit", "-q", "-m", "first")
    fleet.write("bench.sh", "#!/bin/sh\necho new\n")
    fleet.write("untracked/é file", "y")
    fleet.write("model.ckpt", "z")
    (fleet.work / "my.access").write_bytes(fleet.admin_access.read_bytes())

    job = "run: ./alias; readlink alias; find . -type f -name '[!.]*' | sort"
    assert "left my.access out" in fleet.run(job).stderr
    assert fleet.cli("logs").stdout == "new\nbench.sh\n./bench.sh\n./job.yaml\n./untracked/é file\n"
    row = fleet.json("results")[0]
    assert (row["commit"], row["dirty"]) == (fleet.git("rev-parse", "HEAD"), True)

    assert "sent " not in fleet.run(job).stderr
    fleet.write("untracked/é file", "edited")
    assert "sent 1 new file (6 B)" in fleet.run(job).stderr


def test_stages_run_once_and_each_lane_has_its_own_copy(fleet):
    job = """
        matrix: {n: [1, 2, 3, 4, 5, 6]}
        prepare:
          configure: echo configuring; echo base > state
          build: echo "$PWD" > $BENCHLANE_BUILD/where; echo built >> state
        run: echo $n >> state; cat state "$(cat $BENCHLANE_BUILD/where)/state"
        """
    fleet.run(job)
    runs = fleet.status()["runs"]
    assert [run["stage"] for run in runs if run["kind"] == "prepare"] == ["configure", "build"]
    assert fleet.log(runs[0]) == b"configuring\n" and runs[0]["wall_time"] > 0
    for run in runs[2:]:
        assert fleet.log(run).decode().split() == [
            "base",
            "built",
            run["params"]["n"],
            "base",
            "built",
        ]

    fleet.run(job)
    assert {run["kind"] for run in fleet.status()["runs"]} == {"measure"}
    fleet.write("new.c", "")
    fleet.run(job)
    assert fleet.status()["runs"][0]["kind"] == "prepare"


def test_a_failed_stage_fails_its_cases_and_is_named(fleet):
    result = fleet.run(
        """
        matrix: {compiler: [good, bad], n: [1, 2, 3]}
        prepare:
          build: {run: 'echo using $compiler; [ $compiler = good ]', uses: [compiler]}
        run: "true"
        """,
        code=1,
    )
    assert result.stdout.count('failed: prepare stage "build": exit code 1') == 3
    assert result.stdout.count("| using bad") == 1
    status = fleet.status()
    assert [case["state"] for case in status["cases"]] == ["succeeded"] * 3 + ["failed"] * 3
    assert sum(run["kind"] == "prepare" for run in status["runs"]) == 2


def test_runs_side_by_side_bring_back_only_their_own_files(fleet):
    meeting = fleet.root / "meeting"
    meeting.mkdir()
    fleet.write("logs/old.json", "shipped")
    fleet.run(f"""
        matrix: {{n: [1, 2, 3]}}
        repeat: 2
        run: |
          [ -z "$(ls -A $BENCHLANE_OUT)" ]
          echo $n > logs/$n-$BENCHLANE_REPEAT.json
          mkdir $BENCHLANE_OUT/deep
          head -c 3000000 /dev/zero | tr '\\0' $n > $BENCHLANE_OUT/deep/big
          touch $BENCHLANE_OUT/empty {meeting}/$n
          until [ $(ls {meeting} | wc -l) = 3 ]; do sleep 0.02; done
        collect: ["logs/*.json"]
        """)
    out = fleet.root / "out"
    fleet.cli("download", "last", "--out", out)
    assert len(list(out.iterdir())) == 6
    for folder in out.iterdir():
        run = json.loads((folder / "run.json").read_text())
        n, artifacts = run["params"]["n"], folder / "artifacts"
        files = {
            str(f.relative_to(artifacts)): f.read_text()
            for f in artifacts.rglob("*")
            if f.is_file()
        }
        assert files == {
            f"logs/{n}-{run['repeat']}.json": f"{n}\n",
            "deep/big": n * 3000000,
            "empty": "",
        }


def test_cases_that_collect_from_one_workdir_take_turns(fleet):
    checkout = fleet.root / "checkout"
    checkout.mkdir()
    fleet.run(f"""
        workdir: {checkout}
        matrix: {{n: [1, 2, 3, 4]}}
        run: mkdir lock; echo "got $n" > result-$n; sleep 0.05; rmdir lock
        collect: [result-*]
        metrics: {{got: {{after: got, from: result-*, across_files: sum}}}}
        """)
    assert fleet.values("got") == [1, 2, 3, 4]


def test_links_reach_data_on_the_agent_and_a_missing_one_is_named(fleet):
    (fleet.root / "imagenet").mkdir()
    (fleet.root / "imagenet/labels").write_text("cat\n")
    fleet.run(f"{{links: {{data/train: {fleet.root}/imagenet}}, run: cat data/train/labels}}")
    assert fleet.cli("logs").stdout == "cat\n"
    wait_for(lambda: not list((fleet.box_agent.state / "lanes").iterdir()), "the lane's removal")
    assert (fleet.root / "imagenet/labels").exists()
    assert (
        "/absent is not on this agent" in fleet.run("{links: {d: /absent}, run: ls}", code=1).stdout
    )
    assert "workdir /absent is not" in fleet.run("{workdir: /absent, run: ls}", code=1).stdout


def test_an_evicted_workspace_is_prepared_again(server):
    agent = server.start_agent("box", "--keep-workspaces", "1")
    for n in (1, 2):
        server.run(f"{{prepare: {{build: echo {n} > built}}, run: cat built}}")
    wait_for(lambda: len(list((agent.state / "workspaces").iterdir())) == 1, "the eviction")
    server.run("{prepare: {build: echo 1 > built}, run: cat built}")
    (measured,) = (run for run in server.status()["runs"] if run["kind"] == "measure")
    assert server.log(measured) == b"1\n"


def test_the_clients_own_log_and_downloads_do_not_change_the_source(fleet):
    fleet.write("job.yaml", "{prepare: {build: 'true'}, run: ls -A}")
    for redirect in ("> run.log 2>&1", "2>&1 | tee run.log"):
        script = f"set -o pipefail; {BIN}/benchlane run job.yaml {redirect}"
        assert fleet.start(["bash", "-c", script]).wait() == 0
    (fleet.work / "run.log").unlink()
    fleet.cli("download")
    fleet.cli("run", "job.yaml")
    assert fleet.cli("logs").stdout == "job.yaml\n"


def test_a_collected_file_does_not_carry_over_to_the_next_run(fleet):
    job = """
        repeat: 3
        run: echo v 1 >> out.log
        collect: [out.log]
        metrics: {v: {after: v, from: out.log, reduce: sum}}
        """
    fleet.run(job)
    assert [row["value"] for row in fleet.json("results", "--metric", "v", "--runs")] == [1, 1, 1]
    assert "was there before the run and grew" in fleet.run(job + f"workdir: {fleet.work}").stdout


def test_a_metric_is_never_read_from_only_some_of_its_files(fleet):
    result = fleet.run(
        """
        run: echo v 1 > elsewhere; ln -s $PWD/elsewhere $BENCHLANE_OUT/a.log; cp elsewhere b.log
        collect: [b.log]
        metrics: {v: {after: v, from: "*.log", across_files: sum}}
        """,
        code=1,
    )
    assert '"a.log" holds metrics but could not be brought back' in result.stdout


def test_a_workdir_holds_one_build_at_a_time(fleet):
    fleet.run(f"""
        workdir: {fleet.work}
        matrix: {{other: [a, b], level: [1, 2]}}
        prepare: {{build: {{run: echo v $level > built, uses: [level]}}}}
        run: sleep 0.05; cat built
        metrics: {{v: {{after: v}}}}
        """)
    assert fleet.values("v") == [1, 2, 1, 2]


def test_a_workdir_that_moves_to_another_commit_is_built_again(server):
    server.start_agent()
    server.git("init", "-q")
    server.write("src", "v 1")
    server.git("add", "src")
    server.git("commit", "-q", "-m", "first")
    first = server.git("rev-parse", "HEAD")
    server.run(f"""
        workdir: {server.work}
        matrix: {{n: [1, 2]}}
        prepare: {{build: cp src built}}
        run: |
          cat built
          [ $n = 1 ] || exit 0
          echo v 2 > src; git -c user.name=t -c user.email=t@example.invalid commit -qam second
        metrics: {{v: {{after: v}}}}
        """)
    rows = server.json("results", "--metric", "v")
    second = server.git("rev-parse", "HEAD")
    assert [(row["value"], row["commit"]) for row in rows] == [(1, first), (2, second)]
