import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from engine import Engine
from harness import ROOT, Fleet
from project import Project
from proxy import Proxy


@pytest.fixture
def box():
    """Nothing is running or configured."""
    # Not pytest's own folder, which other users cannot enter.
    root = Path(tempfile.mkdtemp(prefix="benchlane-e2e-")).resolve()
    root.chmod(0o755)
    sandbox = Fleet(root)
    yield sandbox
    sandbox.close()
    for log in sorted(root.glob("*.log")):
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-3000:]}")
    for mount in root.glob("disk-*"):
        subprocess.run(["umount", mount], check=False)
    shutil.rmtree(root)


@pytest.fixture
def server(box):
    """A server with no agent."""
    box.start_server()
    return box


@pytest.fixture
def fleet(server):
    """A server, and an agent named "box" with four CPU slots."""
    server.box_agent = server.start_agent("box", "--cpu-slots", "4")
    return server


@pytest.fixture(scope="session")
def protos(tmp_path_factory):
    """The package benchlane.v1, with a module of messages for each of the API's files."""
    folder = tmp_path_factory.mktemp("protos")
    files = sorted((ROOT / "proto/benchlane/v1").glob("*.proto"))
    subprocess.run(["protoc", "-I", ROOT / "proto", f"--python_out={folder}", *files], check=True)
    sys.path.insert(0, str(folder))
    for file in files:
        importlib.import_module(f"benchlane.v1.{file.stem}_pb2")
    return sys.modules["benchlane.v1"]


@pytest.fixture
def make_proxy():
    proxies = []
    yield lambda port: proxies.append(Proxy(port)) or proxies[-1]
    for proxy in proxies:
        proxy.close()


@pytest.fixture
def small_disk(box):
    """A file system of 40 MiB that the test may fill."""
    disk = box.root / "disk-small"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]).returncode:
        disk.rmdir()
        pytest.skip("mounting a file system needs root")
    return disk


@pytest.fixture(params=["mounted", "redirected"])
def either(request, box):
    """A project with the mount, and one without: none covers the private server's own folder."""
    project = Project(box)
    project.activate()
    if request.param == "redirected":
        box.env["BENCHLANE_HOME"] = str(box.work / ".home")
        (box.work / ".git/info/exclude").write_text(".home/\n")
    return project


@pytest.fixture
def plain(box):
    """A project in an empty virtual environment."""
    project = Project(box)
    project.activate()
    return project


@pytest.fixture
def engine(server):
    """Agents that start from now on run their images with it."""
    own = Engine(server)
    yield own
    own.close()
