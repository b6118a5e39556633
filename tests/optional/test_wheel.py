"""A new user's path from the wheel alone, outside the checkout; see wheel.sh."""

import re
import shutil
import subprocess
import textwrap
import time

import pytest
from conftest import box  # noqa: F401
from dashboard import Browser
from debian_root import check, debian_root
from forges import Forge, commit
from harness import ROOT
from test_api import block_with
from test_python_package import NOTEBOOK, check_notebook

TRAIN = """
    import random
    for step in range(9):
        print(f"step {step} loss: 0.5 throughput: {int(open('speed').read()) + random.random()}")
    """


@pytest.fixture
def wheel():
    (path,) = (ROOT / "build-wheel/dist").glob("*.whl")
    return path


def install(sandbox, *what):
    """Returns a function that runs shell text in that new environment."""
    folder = sandbox.root / "my env"
    check(["/usr/bin/python3", "-m", "venv", folder])
    check([folder / "bin/pip", "install", "--quiet", *what])
    sandbox.env["PATH"] = f"{folder}/bin:/usr/bin:/bin"
    return lambda script, code=0, env=None: check(
        ["bash", "-ec", script], code, cwd=sandbox.work, env=sandbox.environment(env)
    )


def test_on_a_bare_debian(wheel):
    with debian_root() as root:
        root.install("--no-install-recommends python3-venv")
        shutil.copy(wheel, root.path / "tmp")
        root.sh("! which cc c++ curl git; useradd -m kim; su - kim -c 'python3 -m venv env'")
        assert root.sh("find /usr/lib -name 'libcurl*' -o -name 'libcsv*'") == ""
        start = time.monotonic()
        script = "env/bin/pip install /tmp/*.whl && env/bin/benchlane run -- python3 -c pass"
        assert "wall_time" in root.sh(f"su - kim -c '{script}'")
        print(f"\nthe install and the first run took {time.monotonic() - start:.1f} s")
        # The libcurl that it brings is loaded. This system has nothing that could answer.
        script = (
            "cd env/bin; ./benchlane webhook add a http://127.0.0.1:1; ./benchlane webhook test a"
        )
        assert "Couldn't connect" in root.sh(f"su - kim -c '{script}'", code=2)


def test_from_init_to_a_comment_the_dashboard_and_a_notebook(box, wheel):  # noqa: F811
    sh = install(box, f"{wheel}[frames,grpc]", "nbclient", "ipykernel")
    box.git("init", "-q", "-b", "main")
    box.write("train.py", TRAIN)
    box.write("speed", "1000")
    assert "throughput" in sh("python train.py >train.log; benchlane init")
    commit(box, 1000)
    box.git("checkout", "-q", "-b", "work")
    head = commit(box, 800)
    with Forge("github") as forge:
        sh("benchlane run job.yaml --against main --gate --comment", 3, forge.variables(box, head))
    assert re.search(r"\| throughput \|.* 0\.800 \|.* worse", forge.comments[0]["body"])

    ui = box.start(["benchlane", "ui", "--port", 0], stdout=subprocess.PIPE, text=True)
    browser = Browser(box.root)
    try:
        assert (
            "gate closed" in browser.enter(ui.stdout.readline()).rows("Latest jobs")[0]["Verdict"]
        )
    finally:
        browser.close()

    shutil.copytree(ROOT / "examples/notebook", box.work, dirs_exist_ok=True)
    box.write("execute.py", textwrap.dedent(NOTEBOOK))
    sh("python execute.py")
    check_notebook(box.work)

    box.start_server()
    box.start_agent()
    box.run("{name: model-server, params: {clients: 8}, run: 'true'}")
    box.cli("token", "create", "me", "--role", "viewer", "--out", "my.access")
    box.write("query.py", block_with("import pandas"))
    assert "wall_time" in sh("python query.py")
    # Stubs of the script's own do no harm.
    assert "wall_time" in sh(block_with("protoc") + "python query.py", env={"checkout": str(ROOT)})


def test_pip_builds_it_from_a_clone(box):  # noqa: F811
    sh = install(box, f"git+{ROOT.as_uri()}")
    assert "wall_time" in sh("benchlane run -- python -c 'import benchlane.v1; benchlane.log(a=1)'")
