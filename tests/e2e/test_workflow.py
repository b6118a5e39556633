"""Runs the shell steps of the GitHub action and the GitLab example, as their runners would."""

import hashlib
import re
import subprocess
import tarfile

import pytest
import yaml
from forges import TOKEN, Forge, branch
from harness import BIN, PATIENCE, ROOT

(WORKFLOW,) = yaml.safe_load((ROOT / "examples/github-actions/benchmark.yml").read_text())[
    "jobs"
].values()
ACTION = yaml.safe_load((ROOT / "deploy/github-action/action.yml").read_text())
STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}
JOB = """\
    run: |
      echo "speed: $(($(cat speed) + RANDOM % 3))"
    metrics: {speed: {after: "speed:", better: higher}}
    """


class Runner:
    """Holds the merge of a pull request that sets the speed, into a base that has moved on."""

    def __init__(self, fleet, speed):
        self.box, self.temp = fleet, fleet.root / "runner"
        self.temp.mkdir()
        fleet.git("init", "--initial-branch=main")
        self.commit({"benchmarks/job.yaml": JOB, "benchmarks/speed": "1000"})
        fleet.git("checkout", "-b", "$(touch${IFS}branch)")
        self.commit({"benchmarks/speed": f"{speed}\n"})
        fleet.git("checkout", "main")
        self.commit({"other": ""})
        fleet.git("merge", "--no-edit", "-")
        fleet.git("clone", fleet.work.as_uri(), fleet.root / "checkout")

        tarball = fleet.root / "benchlane.tar"
        with tarfile.open(tarball, "w") as archive:
            archive.add(BIN / "benchlane", "benchlane-0/bin/benchlane")
        fleet.token("ci", "user")
        self.variables = {}
        self.context = {
            "github.token": TOKEN,
            "vars.BENCHLANE_URL": tarball.as_uri(),
            "vars.BENCHLANE_SHA256": hashlib.sha256(tarball.read_bytes()).hexdigest(),
            "secrets.BENCHLANE_ACCESS": (fleet.root / "ci.access").read_text(),
        }
        self.files = {
            f"GITHUB_{name}": self.temp / name for name in ("ENV", "PATH", "STEP_SUMMARY")
        }
        for path in self.files.values():
            path.touch()

    def commit(self, files):
        for name, text in files.items():
            self.box.write(name, text)
        self.box.git("add", ".")
        self.box.git("commit", "-m", "`touch subject`")

    def evaluate(self, text):
        expression = re.fullmatch(r"\$\{\{ (\S+) }}", text)
        if not expression:
            return text
        if (name := expression[1].removeprefix("inputs.")) in ACTION["inputs"]:
            given = WORKFLOW["steps"][-1]["with"]
            return self.evaluate(given.get(name) or ACTION["inputs"][name]["default"])
        return self.context[name]

    def step(self, name):
        env = {"BENCHLANE_ACCESS": None, "RUNNER_TEMP": self.temp, **self.files, **self.variables}
        env |= dict(
            line.split("=", 1) for line in self.files["GITHUB_ENV"].read_text().splitlines()
        )
        env["PATH"] = ":".join(
            [*self.files["GITHUB_PATH"].read_text().splitlines(), "/usr/bin:/bin"]
        )
        for key, value in STEPS[name].get("env", {}).items():
            env[key] = self.evaluate(value)
        argv = ["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]]
        return self.box.start(
            argv, env, cwd=self.box.root / "checkout", stdout=subprocess.DEVNULL
        ).wait(PATIENCE)


def test_nothing_is_pasted_into_shell_text():
    assert len(STEPS) == 4 and not [step for step in STEPS.values() if "${{" in step["run"]]


@pytest.mark.parametrize(("speed", "code", "verdict"), [(1000, 0, "same"), (800, 3, "worse")])
def test_it_gates_a_pull_request(fleet, speed, code, verdict):
    runner = Runner(fleet, speed)
    head = fleet.git("rev-parse", "HEAD^2")
    with Forge("github") as forge:
        runner.variables = {**forge.variables(fleet, head), "GITHUB_TOKEN": None}
        codes = [runner.step(name) for name in ("Install and log in", "Submit", "Judge")]
    assert codes == [0, 0, code] and f"| {verdict} |" in forge.comments[0]["body"]
    assert forge.statuses[-1][::2] == (head, "failure" if code else "success")
    assert re.search(rf"\| *{verdict} *\|", runner.files["GITHUB_STEP_SUMMARY"].read_text())
    assert fleet.json("jobs")[0]["user"] == "ci"


def test_a_cancelled_workflow_cancels_its_job(server):
    runner = Runner(server, 1000)
    for name in ("Install and log in", "Submit", "Free the devices"):
        assert runner.step(name) == 0
    assert server.json("jobs")[0]["state"] == "cancelled"


def test_another_tarball_is_not_run(server):
    runner = Runner(server, 1000)
    runner.context["vars.BENCHLANE_SHA256"] = "0" * 64
    assert runner.step("Install and log in") != 0
    assert not list(runner.temp.rglob("benchlane"))


def test_the_gitlab_example_gates_a_merge_request(fleet):
    (job,) = yaml.safe_load(
        (ROOT / "examples/gitlab-ci/benchmark.gitlab-ci.yml").read_text()
    ).values()
    base, head = branch(fleet, 800)
    with Forge("gitlab") as forge:
        env = forge.variables(fleet, head) | {
            "JOB": "job.yaml",
            "PATH": f"{BIN}:/usr/bin:/bin",
            "CI_PROJECT_DIR": fleet.work,
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
        }
        assert fleet.start(["bash", "-ec", "\n".join(job["script"])], env).wait(PATIENCE) == 3
    assert "| worse |" in forge.comments[0]["body"] and forge.statuses[-1][::2] == (head, "failed")
