"""A copy of the bare Debian in build/debian, with the packages in /packages."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, wait_for

BARE = BUILD / "debian"
ENV = {
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "DEBIAN_FRONTEND": "noninteractive",
}


def check(argv, code=0, **options):
    options = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        **options,
    }
    done = subprocess.run(argv, text=True, **options)
    assert done.returncode == code, f"{argv}: exit {done.returncode}\n{done.stdout[-5000:]}"
    return done.stdout


def assert_main_job_ran(printed):
    assert "float32 against float64, by speed" in printed and "answer: " in printed
    assert printed.count("\nmatch  ") == 1


class Root:
    def __init__(self, path):
        self.path, self.init = path, None
        check(["cp", "--archive", BARE, path])
        if (packages := BUILD / "packages").exists():
            shutil.copytree(packages, path / "packages", ignore=shutil.ignore_patterns("_*"))

    def install(self, words):
        """The only step that has a network."""
        hasty = "-o Dpkg::Options::=--force-unsafe-io"
        script = f"apt-get update -qq && apt-get install -y -qq {hasty} {words}"
        check(["chroot", self.path, "bash", "-c", script], env=ENV)

    def sh(self, script, code=0):
        """Runs where there is only a loopback of its own: in the booted system, or else alone."""
        if self.init:
            enter = ["nsenter", f"--target={self.init}", "--all", "--root", "--wd"]
        else:
            enter = ["unshare", "--net", "--pid", "--fork", "--mount-proc", f"--root={self.path}"]
        return check([*enter, "bash", "-euo", "pipefail", "-c", script], code, env=ENV)

    @contextlib.contextmanager
    def booted(self):
        """Under systemd, in namespaces and a control group of its own."""
        groups = [
            Path(mount) / f"benchlane-test-{os.getpid()}"
            for _, mount, kind, flags, *_ in map(
                str.split, Path("/proc/mounts").read_text().splitlines()
            )
            if kind == "cgroup2" or "name=systemd" in flags
        ]
        for group in groups:
            group.mkdir()
        flags = ["--boot", "--private-network", "--register=no", "--keep-unit", "--link-journal=no"]
        with tempfile.TemporaryFile() as console:
            nspawn = subprocess.Popen(
                ["systemd-nspawn", *flags, "--directory", self.path],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                preexec_fn=lambda: [(group / "cgroup.procs").write_text("0") for group in groups],
            )
            try:
                self.init = wait_for(lambda: self.find_init(nspawn), "systemd")
                self.sh("systemctl is-system-running --wait || true")
                yield
            finally:
                self.init = None
                nspawn.terminate()
                nspawn.wait()
                console.seek(0)
                print(console.read().decode(errors="replace")[-2000:])
                for group in groups:
                    check(["find", group, "-type", "d", "-delete"])

    def find_init(self, nspawn):
        assert nspawn.poll() is None
        children = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children").read_text().split()
        return next(
            (
                pid
                for pid in children
                if os.path.exists(f"/proc/{pid}/root/run/systemd/io.system.ManagedOOM")
                and Path(f"/proc/{pid}/comm").read_text() == "systemd\n"
            ),
            None,
        )


@contextlib.contextmanager
def debian_root():
    with tempfile.TemporaryDirectory(prefix="benchlane-debian-") as folder:
        yield Root(Path(folder) / "root")
