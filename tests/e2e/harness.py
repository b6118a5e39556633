"""Starts the real programs on loopback, and ends every process that it started."""

import contextlib
import json
import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BENCHLANE_BUILD_DIR", ROOT / "build"))
BIN = BUILD / "bin"
NVIDIA = {"LD_LIBRARY_PATH": str(BUILD / "tests/fakes/nvidia")}
ASCEND = {"LD_LIBRARY_PATH": str(BUILD / "tests/fakes/ascend")}
# Hides the machine's real accelerators, so that the tests mean the same on a GPU box.
NO_ACCELERATORS = {"CUDA_VISIBLE_DEVICES": "", "ASCEND_RT_VISIBLE_DEVICES": ""}
PATIENCE = 120


def wait_for(condition, what=""):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def read_pid(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip(), path))


class Sandbox:
    """A folder, a home and an environment of its own, and a client that uses them."""

    def __init__(self, root):
        self.root = root
        self.work = root / "work"
        self.work.mkdir()
        # Every process that starts here inherits the mark, and is found by it at the end.
        self.mark = f"E2E_SANDBOX={root}".encode()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "BENCHLANE_HOME": str(root / "home"),
            "E2E_SANDBOX": str(root),
            # Other tests share the machine. Those of contention unset this.
            "BENCHLANE_IGNORE_CONTENTION": "1",
            # Only the tests of containers have an engine, and it is their own.
            "BENCHLANE_CONTAINERS": "none",
            **NO_ACCELERATORS,
        }
        self.children = []

    def environment(self, changes):
        """A value of None unsets a variable."""
        return {k: v for k, v in {**self.env, **(changes or {})}.items() if v is not None}

    def start(self, argv, env=None, **options):
        options = {"cwd": self.work, "stdin": subprocess.DEVNULL, **options}
        child = subprocess.Popen([str(word) for word in argv], env=self.environment(env), **options)
        self.children.append(child)
        return child

    def start_cli(self, *args, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return self.start([BIN / "benchlane", *args], **options)

    def cli(self, *args, code=0, text=True, **options):
        child = self.start_cli(*args, text=text, **options)
        out, err = child.communicate(timeout=5 * PATIENCE)
        assert child.returncode == code, f"{args}: exit {child.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, child.returncode, out, err)

    def json(self, command, *args, **options):
        return json.loads(self.cli(command, "--format", "json", *args, **options).stdout)

    def write(self, name, text):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def submit(self, job, *args, **options):
        return int(self.cli("submit", self.write("job.yaml", job), *args, **options).stdout)

    def run(self, job, *args, **options):
        return self.cli("run", self.write("job.yaml", job), *args, **options)

    def status(self, job="last"):
        return self.json("status", job)

    def log(self, run):
        return self.cli("logs", "--run", run["id"], text=False).stdout

    def reason(self, job="last"):
        return self.status(job)["cases"][0]["reason"] or ""

    def values(self, metric, job="last"):
        return [row["value"] for row in self.json("results", job, "--metric", metric)]

    def git(self, *args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(
            ["git", *identity, *args], cwd=self.work, env=self.env, text=True
        ).strip()

    def processes(self):
        """The ids of the live processes that this sandbox started, directly or not."""
        pids = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.mark in (folder / "environ").read_bytes().split(b"\0"):
                    pids.append(int(folder.name))
        return pids

    def close(self):
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for child in self.children:
            with child:
                child.wait()


class Daemon:
    """A server or agent that can be killed and started again."""

    def __init__(self, box, name, argv, env):
        self.box, self.argv, self.env = box, argv, env
        self.log_file = box.root / f"{name}.log"
        self.start()

    def start(self):
        with self.log_file.open("ab") as log:
            self.process = self.box.start(self.argv, self.env, stdout=log, stderr=log)

    def send(self, number):
        self.process.send_signal(number)

    def kill(self, number=signal.SIGKILL):
        self.send(number)
        return self.wait()

    def wait(self):
        return self.process.wait(PATIENCE)

    def output(self):
        return self.log_file.read_text()


class Fleet(Sandbox):
    """A server on TCP with TLS, and agents. The client is its admin."""

    def start_server(self, *flags, data=None, port=0, env=None):
        self.data = data or self.root / "data"
        self.admin_access, self.agent_access = (
            self.data / "admin.access",
            self.data / "agent.access",
        )
        argv = [BIN / "benchlane-server", "--data", self.data, *flags]
        self.server = Daemon(self, "server", [*argv, "--listen", f"127.0.0.1:{port}"], env)
        wait_for(self.admin_access.exists, "the server")
        self.port = int(json.loads(self.admin_access.read_text())["address"].split(":")[1])
        self.server.argv = [*argv, "--listen", f"127.0.0.1:{self.port}"]
        self.env["BENCHLANE_ACCESS"] = str(self.admin_access)
        return self.server

    def start_agent(self, name="box", *flags, env=None, access=None, state=None, wait=True):
        state = state or self.root / f"state-{name}"
        argv = [BIN / "benchlane-agent", "--access", access or self.agent_access, "--state", state]
        if env and "LD_LIBRARY_PATH" in env:
            env = {**dict.fromkeys(NO_ACCELERATORS), **env}
        agent = Daemon(self, name, [*argv, "--name", name, *flags], env)
        agent.state = state
        if wait:
            self.wait_for_agent(name, "online")
        return agent

    def agent(self, name="box"):
        return next((agent for agent in self.json("agents") if agent["name"] == name), {})

    def wait_for_agent(self, name, state):
        wait_for(lambda: self.agent(name).get("state") == state, f"{name} to be {state}")

    def token(self, name, role):
        """Returns an environment in which the client has a new token."""
        path = self.root / f"{name}.access"
        self.cli("token", "create", name, "--role", role, "--out", path)
        return {"BENCHLANE_ACCESS": str(path)}


class Gate:
    """A job whose one run prints, waits until it is let through, prints again and succeeds."""

    LOG = b"before\nafter\nscore: 7\n"

    def __init__(self, box, extra=""):
        self.box = box
        self.starts, self.open_file = box.root / "starts", box.root / "open"
        self.job = textwrap.dedent(f"""\
            source: none
            run: |
              echo before; echo $$ >> {self.starts}
              until [ -e {self.open_file} ]; do sleep 0.02; done
              echo after; echo "score: 7"
            metrics: {{score: {{after: "score:"}}}}
            {extra}
            """)

    def submit(self, **options):
        self.id = self.box.submit(self.job, **options)
        self.wait_for_starts(1)
        return self

    def pids(self):
        return [int(pid) for pid in self.starts.read_text().split()] if self.starts.exists() else []

    def wait_for_starts(self, count):
        wait_for(lambda: len(self.pids()) >= count, f"start {count}")

    def open(self):
        self.open_file.touch()

    def finish(self):
        """Lets the run end, and waits for that without asking the server."""
        self.open()
        wait_for(lambda: not any(map(is_alive, self.pids())), "the run to end")

    def assert_whole_and_once(self):
        self.open()
        self.box.cli("wait", "last")
        (run,) = self.box.status()["runs"]
        assert (len(run["attempts"]), len(self.pids())) == (1, 1)
        assert self.box.log(run) == self.LOG
        assert self.box.values("score") == [7]
