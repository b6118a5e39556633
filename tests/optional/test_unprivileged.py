"""Engines that run as the job's user: Apptainer, and Podman without root."""

# ruff: noqa: F811
import os
import pwd
import subprocess

import pytest
from conftest import box, engine, server  # noqa: F401
from engine import make_root, write
from harness import BIN, BUILD, Daemon, is_alive, read_pid
from test_containers import printed, shared_folder, start_waiting

NOBODY = pwd.getpwnam("nobody")
APPTAINER = BUILD / "apptainer/bin"


def compare_and_cancel(server, old, new, uid_inside):
    shared = server.root / "made"
    shared.mkdir()
    os.chown(shared, NOBODY.pw_uid, -1)
    job = f"""
        image: $image
        variants: {{old: {{image: "{old}"}}, new: {{image: "{new}"}}}}
        links: {{made: {shared}}}
        prepare: {{build: cp /release built}}
        run: echo "took $(cat built) as $(id -u)"; touch made/file
        metrics: {{took: {{after: took, better: lower}}}}
        repeat: 5
        """
    server.run(job, "--gate", code=3)
    assert set(printed(server)) == {f"took {n} as {uid_inside}\n" for n in (100, 150)}
    assert (shared / "file").stat().st_uid == NOBODY.pw_uid
    stray = read_pid(start_waiting(server, old) / "stray")
    server.cli("cancel", "last")
    server.cli("wait", "last", code=1)
    assert not is_alive(stray)


def test_apptainer_runs_image_files_as_the_runs_user(server):
    server.env["PATH"] = f"{APPTAINER}:{server.env['PATH']}"
    # Not every machine lets users mount with FUSE.
    server.env["APPTAINER_UNSQUASH"] = "1"

    def build(name, release):
        root = make_root(server.root / f"root-{release}", release)
        argv = ["apptainer", "--silent", "build", "--force", server.root / name, root]
        subprocess.run(argv, env=server.env, check=True)
        return server.root / name

    server.start_agent("box", "--user", "nobody", "--containers", "apptainer")
    compare_and_cancel(server, build("old.sif", 100), build("new.sif", 150), NOBODY.pw_uid)

    server.submit("{image: ubuntu, run: 'true'}")
    assert "only Apptainer" in server.reason()
    server.cli("cancel", "last")
    (server.root / "new.sif").chmod(0o600)
    server.run(f"{{image: {server.root}/new.sif, run: 'true'}}", code=1)
    assert "Permission denied" in server.reason()

    (server.root / "shared").rename(server.root / "earlier")
    shared = start_waiting(server, server.root / "old.sif", "repeat: 2")
    build("old.sif", 7)
    (shared / "open").touch()
    server.cli("wait", "last", code=1)
    assert "is not the file that the job began with" in server.reason()


@pytest.fixture
def rootless(server, engine):
    """An agent of user nobody, whose Podman has a range of ids in a mount namespace of its own."""
    home = shared_folder(server).rename(server.root / "nobody")
    os.chown(home, NOBODY.pw_uid, -1)
    home.chmod(0o755)
    for file in (BIN / "benchlane-agent", server.agent_access):
        subprocess.run(["install", "-o", "nobody", file, home], check=True)
    ranges = write(server.root / "ranges", "nobody:200000:65536\n")
    # Podman expects the /dev/mqueue that systemd mounts, so the agent gets a /dev that has one.
    script = f"""
        cd {server.root}; mkdir dev; mount -t tmpfs -o mode=755 dev dev; cd dev
        for node in null zero full random urandom tty ptmx fd; do cp -a /dev/$node .; done
        mkdir pts shm mqueue; mount --bind /dev/pts pts; mount --bind /dev/shm shm
        mount -t mqueue mqueue mqueue; mount --rbind . /dev; cd /
        mount --bind {ranges} /etc/subuid; mount --bind {ranges} /etc/subgid
        exec setpriv --reuid=nobody --regid=nogroup --clear-groups {home}/benchlane-agent \
          --access {home}/agent.access --state {home}/state --name box
        """
    env = {"PATH": "/usr/bin:/usr/sbin", "HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
    Daemon(server, "box", ["unshare", "--mount", "sh", "-ec", script], env)
    server.wait_for_agent("box", "online")
    yield
    for pause in home.glob("libpod/tmp/pause.pid"):
        os.kill(read_pid(pause), 9)


def test_podman_without_root(server, engine, rootless):
    compare_and_cancel(server, engine.publish("1", 100), engine.publish("2", 150), 0)
