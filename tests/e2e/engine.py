"""A real container engine and a real registry, with all their state in one sandbox."""

import json
import os
import re
import shutil
import socket
import subprocess
import textwrap

import pytest
from harness import BUILD, wait_for

REGISTRY = BUILD / "registry/usr/bin/docker-registry"
KIND = os.environ.get("BENCHLANE_TEST_ENGINE", "podman")


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    path.chmod(mode)
    return path


def make_root(root, release, programs=("/bin/bash",)):
    """BusyBox and the programs, and a file that says which release this is."""
    for folder in ("bin", "tmp", "etc"):
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "release").write_text(f"{release}\n")
    shutil.copy("/bin/busybox", root / "bin")
    for program in programs:
        shutil.copy(program, root / "bin")
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
            subprocess.run(["cp", "--parents", "--dereference", library, root], check=True)
    for name in subprocess.check_output(["/bin/busybox", "--list"], text=True).split():
        if not (root / "bin" / name).exists():
            (root / "bin" / name).symlink_to("busybox")
    return root


class Engine:
    def __init__(self, box):
        if os.geteuid() != 0 or not REGISTRY.exists() or not shutil.which("podman"):
            pytest.skip("containers need root, Podman and the registry that tests/run.sh unpacks")
        self.box, self.folder = box, box.root / "engine"
        self.calls = write(self.folder / "calls", "")
        self.start_registry()
        box.env["PATH"] = f"{self.folder}/bin:{box.env['PATH']}"
        box.env["BENCHLANE_CONTAINERS"] = KIND
        self.daemon = None
        self.start_docker() if KIND == "docker" else self.set_up_podman()

    def start_registry(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.registry = f"127.0.0.1:{port}"
        settings = {
            "version": 0.1,
            "log": {"level": "error", "accesslog": {"disabled": True}},
            "storage": {"filesystem": {"rootdirectory": str(self.folder / "registry")}},
            "http": {"addr": self.registry},
        }
        file = write(self.folder / "registry.yaml", json.dumps(settings))
        self.server = self.box.start([REGISTRY, "serve", file], stderr=subprocess.DEVNULL)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_for(listens, "the registry")

    def wrap(self, start):
        script = f'#!/bin/sh\nprintf "%s\\n" "$*" >> {self.calls}\nexec {start} "$@"\n'
        write(self.folder / "bin" / KIND, script, 0o755)

    def set_up_podman(self):
        """It has a /run and a /var/lib of its own, and finds the stand-in GPUs there."""
        for name in ("run", "lib"):
            (self.folder / name).mkdir()
        self.box.env["CONTAINERS_CONF"] = str(
            write(
                self.folder / "containers.conf",
                '[engine]\ncgroup_manager="cgroupfs"\nevents_logger="none"\nruntime="runc"\n'
                'lock_type="file"\n',
            )
        )
        self.box.env["CONTAINERS_REGISTRIES_CONF"] = str(
            write(
                self.folder / "registries.conf",
                f'[[registry]]\nlocation="{self.registry}"\ninsecure=true\n',
            )
        )
        self.box.env["STORAGE_DRIVER"] = "vfs"
        mounts = f"mount --bind {self.folder}/run /run; mount --bind {self.folder}/lib /var/lib"
        self.wrap(f"unshare --mount sh -ec '{mounts}; exec /usr/bin/podman \"$@\"' -")

    def start_docker(self):
        programs = BUILD / "docker/usr"
        self.box.env["DOCKER_HOST"] = f"unix://{self.folder}/docker.sock"
        # Stands in for NVIDIA's toolkit: it shows each GPU that it is asked for as a file.
        hook = """
            #!/usr/bin/python3
            import json, pathlib, sys
            state = json.load(sys.stdin)
            config = json.loads(pathlib.Path(state["bundle"], "config.json").read_text())
            asked = dict(each.split("=", 1) for each in config["process"]["env"])
            folder = pathlib.Path(f"/proc/{state['pid']}/root{config['root']['path']}/dev/gpus")
            folder.mkdir()
            for gpu in asked["NVIDIA_VISIBLE_DEVICES"].split(","):
                (folder / gpu).touch()
            """
        write(self.folder / "bin/nvidia-container-runtime-hook", hook, 0o755)
        flags = {
            "config-file": write(self.folder / "daemon.json", "{}"),
            "host": self.box.env["DOCKER_HOST"],
            "data-root": self.folder / "data",
            "exec-root": self.folder / "run",
            "pidfile": self.folder / "pid",
            "bridge": "none",
            **dict.fromkeys(["iptables", "ip-forward", "ip-masq"], "false"),
        }
        self.daemon = self.box.start(
            ["unshare", "--mount", programs / "sbin/dockerd"]
            + [f"--{name}={value}" for name, value in flags.items()],
            env={"PATH": f"{programs}/bin:{self.box.env['PATH']}"},
            stderr=subprocess.DEVNULL,
        )
        self.wrap(programs / "bin/docker")
        wait_for(lambda: self.call("version", check=False), "Docker")

    def offer_gpus(self, ids):
        """Each that a container is given is a file in its /dev/gpus."""
        edits = lambda gpu: {  # noqa: E731
            "mounts": [
                {"hostPath": "/dev/null", "containerPath": f"/dev/gpus/{gpu}", "options": ["bind"]}
            ]
        }
        devices = [{"name": gpu, "containerEdits": edits(gpu)} for gpu in ids]
        spec = {"cdiVersion": "0.3.0", "kind": "nvidia.com/gpu", "devices": devices}
        write(self.folder / "run/cdi/nvidia.json", json.dumps(spec))

    def call(self, *words, check=True, **options):
        done = subprocess.run(
            [self.folder / "bin" / KIND, *map(str, words)],
            env=self.box.env,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout if done.returncode == 0 else ""

    def build(self, name, release, changes=(), programs=("/bin/bash",), adjust=None):
        root = make_root(self.folder / "root", release, programs)
        if adjust:
            adjust(root)
        subprocess.run(["tar", "-C", root, "-cf", self.folder / "root.tar", "."], check=True)
        shutil.rmtree(root)
        self.call("import", *(f"--change={c}" for c in changes), self.folder / "root.tar", name)
        return name

    def publish(self, tag, release, **options):
        """Leaves the image in the registry alone. Returns its name."""
        name = self.build(f"{self.registry}/bench:{tag}", release, **options)
        self.call("push", name)
        self.call("rmi", name)
        return name

    def digest(self, tag):
        tags = self.folder / "registry/docker/registry/v2/repositories/bench/_manifests/tags"
        return (tags / tag / "current/link").read_text()

    def containers(self):
        return self.call("ps", "--all", "--quiet").split()

    def runs(self):
        return [line for line in self.calls.read_text().splitlines() if line.startswith("run ")]

    def close(self):
        for container in self.containers():
            self.call("rm", "--force", container, check=False)
        if self.daemon:
            self.daemon.terminate()
            self.daemon.wait()
