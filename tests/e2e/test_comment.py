"""`--comment`, against stand-ins. tests/optional/gitea.sh has a real forge."""

import json
import re

import pytest
from forges import JOB, SHAPES, TOKEN, Forge, branch, commit
from markdown_it import MarkdownIt
from test_profile_files import event, trace

NAMES = ["@everyone", "/close", "a|b", "x\\|y", "`t`", "``", "<img src=x>", "#12", "!3", ":tada:"]
NAMES += ["[l](http://x)", "www.example.com", "**b**", "_i_", "$x$", "~l", "</details>", "GH-1"]


@pytest.fixture
def github():
    with Forge("github") as forge:
        yield forge


def gate(box, env, code, *flags):
    return box.cli(
        "run", "job.yaml", "--against", "main", "--gate", "--comment", *flags, env=env, code=code
    )


@pytest.mark.parametrize("kind", SHAPES)
def test_one_comment_and_the_status_follow_each_push(fleet, kind):
    base, slow = branch(fleet, 800)
    with Forge(kind) as forge:
        for i in range(130):
            forge.add(f"remark {i}", {"id": 9, "login": "kim"})
        assert "warning" not in gate(fleet, forge.variables(fleet, slow), 3).stderr
        first = forge.comments[-1]["body"]
        marker, headline, *_ = first.splitlines()
        assert re.match(r"### \S+ is worse than \S+ its speed is (19|20)\.\d% lower", headline)
        assert f"measured {slow} against {base}" in first and "| worse |" in first
        # Somebody's copy of it is not ours to edit.
        forge.comments[0]["body"] = first

        mended = commit(fleet, 1000)
        gate(fleet, forge.variables(fleet, mended), 0)
        assert len(forge.comments) == 131 and forge.comments[0]["body"] == first
        second = forge.comments[-1]["body"]
        assert second.startswith(marker) and mended in second and slow not in second
        assert "| same |" in second.partition("<details>")[2]
    pending = {"gitlab": "running", "gitee": "in_progress"}.get(kind, "pending")
    failure = "failed" if kind == "gitlab" else "failure"
    assert forge.statuses == [
        (sha, "benchlane/net", state)
        for sha, state in [(slow, pending), (slow, failure), (mended, pending), (mended, "success")]
    ]


def test_the_head_gets_the_status_of_its_merge_and_of_no_other_commit(fleet, github):
    _, head = branch(fleet, 1000)
    env = github.variables(fleet, head)
    fleet.git("checkout", "-q", "main")
    fleet.write("other", "")
    tip = commit(fleet, 1000)
    fleet.cli("run", "job.yaml", "--comment", env=env)
    assert github.statuses[-1] == (tip, "benchlane/net", "success")
    assert head not in github.comments[0]["body"] and "speed" in github.comments[0]["body"]

    fleet.git("merge", "-q", "--no-ff", "--no-edit", "work")
    fleet.cli("run", "job.yaml", "--comment", "--against", "HEAD^1", "--gate", env=env)
    assert github.statuses[-1] == (head, "benchlane/net", "success")
    assert f"(the merge of {head}) against {tip}" in github.comments[0]["body"]


def test_the_status_is_green_only_if_the_jobs_gate_opened(fleet, github):
    _, head = branch(fleet, 800)
    env = github.variables(fleet, head)
    fleet.cli("submit", "job.yaml", "--against", "main", "--gate")
    fleet.cli("wait", "--comment", env=env)
    assert github.statuses[-1][2] == "failure"

    fleet.write("job.yaml", JOB.replace("echo", "echo private words; exit 1;"))
    commit(fleet, 1000)
    gate(fleet, env, 1)
    assert github.statuses[-1][2] == "error"
    body = github.comments[0]["body"]
    assert "failed" in body.splitlines()[1] and "private words" not in body

    fleet.write("job.yaml", JOB)
    github.statuses.clear()
    assert "not committed" in gate(fleet, env, 0).stderr
    assert github.statuses == [] and "with edits" in github.comments[0]["body"]


def test_a_lost_answer_or_a_limit_makes_no_second_comment(fleet, github):
    _, head = branch(fleet, 1000)
    github.mishaps = [(403, {"message": "secondary rate limit"}, ("Retry-After", "0")), "lost"]
    assert "warning" not in gate(fleet, github.variables(fleet, head), 0).stderr
    assert len(github.comments) == 1 and github.mishaps == []


def test_a_token_that_may_not_ask_who_it_is_adds_no_second_comment(fleet):
    _, head = branch(fleet, 1000)
    with Forge("gitea") as forge:
        forge.anonymous = True
        said = [gate(fleet, forge.variables(fleet, head), 0).stderr for _ in range(2)]
    assert len(forge.comments) == 1 and "may not read its own user" in said[1]


def test_the_token_reaches_no_run_of_a_private_server(box, github):
    _, head = branch(box, 1000, "{name: net, run: env}")
    env = {**github.variables(box, head), "GH_TOKEN": TOKEN}
    box.cli("run", "job.yaml", "--comment", env=env)
    log = box.cli("logs").stdout
    assert "GITHUB_REPOSITORY" in log and TOKEN not in log and len(github.comments) == 1


def test_what_the_forge_refuses_changes_no_exit_code(fleet, github):
    _, head = branch(fleet, 1000)
    env = github.variables(fleet, head)
    github.read_only = True
    done = gate(fleet, env, 0)
    assert "not written: it answered with status 403: Resource not accessible" in done.stderr
    assert "answer: " in done.stdout and TOKEN not in done.stderr
    assert "GITHUB_TOKEN is not set" in gate(fleet, {**env, "GITHUB_TOKEN": None}, 0).stderr
    (fleet.root / "event.json").write_text('{"ref": "refs/heads/main"}')
    assert "not for a pull request" in gate(fleet, env, 0).stderr
    assert github.comments == []


@pytest.mark.parametrize("address", [None, "7", "http://127.0.0.1:1/lab/net/issues/7"])
def test_without_a_pull_request_nothing_is_run(server, address):
    branch(server, 1000)
    refused = gate(server, {"BENCHLANE_PULL_REQUEST": address}, 2)
    assert "BENCHLANE_PULL_REQUEST" in refused.stderr and server.json("jobs") == []


def test_names_stay_text_and_a_large_suite_is_cut_by_rows(fleet, github):
    names = NAMES + [f"steady/{i}/{'x' * 150}" for i in range(600)]
    fleet.write(
        "bench.py",
        f"""
        import json, os, random
        slow = open("speed").read() == "800\\n"
        rows = [{{"command": name, "times": [(2 if slow and i < {len(NAMES)} else 1)
                 + random.random() / 1000]}} for i, name in enumerate({names!r})]
        json.dump({{"results": [{{**row, "mean": row["times"][0], "median": row["times"][0],
                  "exit_codes": [0]}} for row in rows]}},
                  open(os.environ["BENCHLANE_OUT"] + "/out.json", "w"))
        """,
    )
    job = {"name": "/close @all", "presets": ["hyperfine"], "run": "python3 bench.py", "repeat": 6}
    _, head = branch(fleet, 800, json.dumps(job))
    gate(fleet, github.variables(fleet, head), 3)
    body = github.comments[0]["body"]
    assert f"{len(NAMES)} slower" in body.splitlines()[1]
    folded = body.partition("<details>")[2]
    left_out = int(re.search(r"Left out: (\d+) rows", folded)[1])
    assert 0 < left_out == 600 - folded.count("| steady/")
    assert not re.search(r"^\s*/", body, re.M)

    blocks = MarkdownIt().enable("table").parse(body)
    lines = [block.children for block in blocks if block.type == "inline"]
    assert {part.type for line in lines for part in line} == {"text", "code_inline"}
    assert set(NAMES) <= {"".join(part.content for part in line) for line in lines}
    plain = "".join(part.content for line in lines for part in line if part.type == "text")
    assert not re.search(r"[@#!$~]|:\w+:|www\.|GH-1", plain)


def test_the_kernels_that_changed_are_in_it(fleet, github):
    fleet.write("1000.json", trace(event("gemm", 0, 5)))
    fleet.write("800.json", trace(event("gemm", 0, 5), event("extra```copy", 5, 3)))
    profile = """profile: {run: 'cp "$(cat speed).json" "$BENCHLANE_OUT"'}"""
    _, head = branch(fleet, 800, JOB + profile)
    gate(fleet, github.variables(fleet, head), 3)
    (block,) = (b for b in MarkdownIt().parse(github.comments[0]["body"]) if b.type == "fence")
    assert "extra```copy" in block.content
