"""Builds are reused per commit, and `retry --from` resumes where the earlier stages ran."""

import pytest
from harness import wait_for

STAGES = """
prepare:
  fetch: echo fetched >> trail
  build: echo built >> trail; [ -e {root}/fixed ]
  pack: echo packed >> trail
run: cat trail
"""
TRAIL = b"fetched\nbuilt\nbuilt\npacked\n"


def job_of(box, head=""):
    return head + STAGES.format(root=box.root)


def fix(box):
    (box.root / "fixed").touch()


def steps(box, job="last"):
    return [run["stage"] or "run" for run in box.status(job)["runs"]]


def last_log(box):
    return box.log(box.status()["runs"][-1])


def commit(box, text):
    box.write("version", text)
    box.git("init", "-q", "-b", "main")
    box.git("add", "version")
    box.git("commit", "-q", "-m", text)
    return box.git("rev-parse", "HEAD")


def test_a_build_is_reused_for_its_commit_and_for_no_other(fleet):
    first = commit(fleet, "v 1")
    job = f"""
        params: {{rev: main}}
        source: {{git: {fleet.work}, ref: $rev}}
        matrix: {{n: [1, 2]}}
        prepare: {{build: cp version built}}
        run: cat built
        metrics: {{v: {{after: v}}}}
        """
    seen = []
    for change in (None, None, "v 2", None):
        if change:
            commit(fleet, change)
        fleet.run(job)
        seen.append((steps(fleet).count("build"), fleet.values("v")))
    assert seen == [(1, [1, 1]), (0, [1, 1]), (1, [2, 2]), (0, [2, 2])]
    fleet.git("reset", "-q", "--hard", first)
    fleet.run(job)
    assert (steps(fleet), fleet.values("v")) == (["run", "run"], [1, 1])


def test_it_resumes_on_the_agent_that_has_the_workspace_at_the_jobs_commit(server):
    first = commit(server, "one")
    server.start_agent("m")
    job = job_of(server, f"source: {{git: {server.work}}}\nmatrix: {{n: [1, 2, 3]}}")
    server.run(job, code=1)
    commit(server, "two")
    for name in "az":
        server.start_agent(name)
    fix(server)
    server.server.kill()
    server.server.start()
    server.cli("retry", 1, "--from", "build", "--wait")
    assert steps(server) == ["build", "pack", "run", "run", "run"]
    assert {(row["agent"], row["commit"]) for row in server.json("results", 2)} == {("m", first)}
    assert last_log(server) == TRAIL


@pytest.mark.parametrize("head", ["source: none", "workdir: {work}", "source: ."])
def test_a_private_server_resumes_in_another_environment(box, head):
    job = job_of(box, head.format(work=box.work))
    box.run(job, code=1)
    box.cli("retry", 1, "--from", "build", "--wait", env={"CC": "cc"}, code=1)
    fix(box)
    box.cli("retry", 2, "--from", "build", "--wait", env={"CC": "clang"})
    assert steps(box) == ["build", "pack", "run"]
    assert last_log(box) == b"fetched\nbuilt\nbuilt\nbuilt\npacked\n"
    # What was built with another compiler must not pass for this environment's build.
    box.run(job)
    assert steps(box) == ["fetch", "build", "pack", "run"]


def test_a_job_that_succeeded_can_go_back_to_any_stage(fleet):
    fix(fleet)
    fleet.run(job_of(fleet, "source: none\nvariants: {a: {}, b: {}}\nrepeat: 1"))
    for stage, expected in [("run", []), ("pack", ["pack"]), ("fetch", ["fetch", "build", "pack"])]:
        fleet.cli("retry", 1, "--from", stage, "--wait")
        assert steps(fleet) == [*expected, "run", "run"]
    assert len(fleet.json("compare")) == 1
    assert "nothing failed" in fleet.cli("retry", 1, code=2).stderr


def test_cases_that_were_cancelled_while_they_waited_resume_too(server):
    server.start_agent("box", "--cpu-slots", "1")
    job = job_of(server, "source: none\nmatrix: {n: [1, 2]}")
    server.submit(job.replace("/fixed ]", "/fixed ] || sleep 600"))
    wait_for(lambda: "build" in steps(server), "the build")
    wait_for(lambda: [*server.root.glob("state-box/workspaces/*/tree/trail")][0].stat().st_size > 8)
    server.cli("cancel", 1)
    wait_for(lambda: server.status()["state"] == "cancelled", "the cancel")
    fix(server)
    server.cli("retry", 1, "--from", "build", "--wait")
    assert (steps(server), last_log(server)) == (["build", "pack", "run", "run"], TRAIL)


def test_several_nodes_resume_on_the_same_agents(server):
    for name in "mn":
        server.start_agent(name)
    job = job_of(server, "source: none\nresources: {nodes: 2}")
    server.run(job.replace("[ -e", "[ $BENCHLANE_NODE_RANK = 0 ] || [ -e"), code=1)
    server.start_agent("a")
    fix(server)
    server.cli("retry", 1, "--from", "build", "--wait")
    assert steps(server) == ["build", "pack", "run"]
    run = server.status()["runs"][-1]
    assert server.cli("logs", "--run", run["id"], "--node", 1, text=False).stdout == TRAIL


def test_it_says_why_it_cannot_resume(server):
    agent = server.start_agent("box", "--keep-workspaces", "1")

    def refusal(job, stage):
        return server.cli("retry", job, "--from", stage, code=2).stderr

    server.run(job_of(server), code=1)
    assert 'did you mean "build"?' in refusal(1, "biuld")
    assert "fetch, build, pack, run" in refusal(1, "zzzzzz")
    assert 'the stage "build" has not finished on agent box' in refusal(1, "pack")
    server.cli("retry", 1, "--wait", code=1)
    assert steps(server) == ["fetch", "build"]
    assert "job 2 has since started its workspace on agent box over" in refusal(1, "build")

    server.run("{prepare: {a: 'true', b: 'false'}, run: 'true'}", code=1)
    wait_for(lambda: len(list((agent.state / "workspaces").iterdir())) == 1, "the eviction")
    # The server may not have heard yet, and then the case fails instead.
    late = server.start_cli("retry", 2, "--from", "build", "--wait", text=True)
    said = "".join(late.communicate())
    assert late.returncode in (1, 2) and 'cannot resume at "build"' in said
    assert "was evicted" in refusal(2, "build")

    server.run("{prepare: {a: 'false', b: 'true'}, run: 'true'}", code=1)
    assert 'the stage "a" never finished' in refusal("last", "b")
    server.cli("agents", "remove", "box")
    assert "agent box, which had its workspace, was removed" in refusal(3, "b")


def test_a_workdir_that_has_moved_to_another_commit_is_not_resumed(fleet):
    first = commit(fleet, "one")
    fleet.run(job_of(fleet, f"workdir: {fleet.work}"), code=1)
    commit(fleet, "two")
    fix(fleet)
    assert first[:12] in fleet.cli("retry", 1, "--from", "build", "--wait", code=1).stdout
    fleet.git("checkout", "-q", first)
    fleet.cli("retry", 1, "--from", "build", "--wait")
    assert last_log(fleet) == TRAIL
