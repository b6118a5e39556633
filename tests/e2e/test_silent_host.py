"""A git host that accepts a connection and never answers."""

import signal
import socket
from pathlib import Path

import pytest
from harness import PATIENCE, wait_for
from test_tracking import NEVER, commit


@pytest.fixture
def host():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def gits(box):
    def name(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text()
        except OSError:
            return ""

    return [pid for pid in box.processes() if name(pid).startswith("git")]


def silence(box, host):
    """Sends the server's fetches of the work folder to `host`, and returns the switch."""
    url = f"https://127.0.0.1:{host.getsockname()[1]}/x"
    config = box.root / "gitconfig"
    config.write_text(f'[url "{url}"]\ninsteadOf = {box.work}\n')
    return config


@pytest.fixture
def lab(box):
    box.start_server(env={"GIT_CONFIG_GLOBAL": str(box.root / "gitconfig"), "no_proxy": "*"})
    box.start_agent()
    box.git("init", "-q", "-b", "main")
    commit(box, speed=1)
    box.write("job.yaml", f"{{name: hung, source: {{git: {box.work}}}, run: 'true'}}")
    return box


def test_submit_says_what_it_waits_for_and_takes_the_servers_git_with_it(lab, host):
    switch = silence(lab, host)
    client = lab.start_cli("submit", "job.yaml", text=True)
    with host.accept()[0]:
        assert f"waiting for the server to fetch {lab.work}" in client.stderr.readline()
        assert gits(lab)
        client.kill()
        wait_for(lambda: not gits(lab), "git to end")
    switch.unlink()
    lab.cli("run", "job.yaml")


def test_a_fetch_that_hangs_holds_up_no_other_schedule(lab, host):
    lab.cli("schedule", "add", "job.yaml", *NEVER)
    lab.write("other.yaml", "{name: other, source: none, run: 'true'}")
    lab.cli("schedule", "add", "other.yaml", *NEVER)
    silence(lab, host)
    hung = lab.start_cli("schedule", "run-now", "hung")
    with host.accept()[0]:
        lab.cli("schedule", "pause", "other")
        lab.cli("schedule", "run-now", "other", "--wait")
        lab.cli("schedule", "pause", "hung")
        assert hung.poll() is None and gits(lab)
        assert lab.server.kill(signal.SIGTERM) == 0
        wait_for(lambda: not gits(lab), "git to end")
