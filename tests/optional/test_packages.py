"""Each way to get benchlane, outside the checkout, ends in the main job; see packages.sh."""

import os
import re

import pytest
from debian_root import assert_main_job_ran, check, debian_root
from harness import ROOT, Sandbox


@pytest.fixture
def root():
    with debian_root() as made:
        yield made


@pytest.fixture
def clone(tmp_path):
    """The last commit, and a home of its own."""
    box = Sandbox(tmp_path)
    box.git("clone", "--quiet", ROOT.as_uri(), ".")
    box.env["CCACHE_DIR"] = check(["ccache", "--get-config", "cache_dir"]).strip()
    yield box
    box.close()


def test_from_the_debs(root):
    root.install("--no-install-recommends /packages/benchlane_*.deb")
    assert "needs benchlane-server and benchlane-agent" in root.sh("benchlane run -- true", code=4)

    root.install("--no-install-recommends /packages/*.deb python3-numpy")
    job = "/usr/share/doc/benchlane/examples/numpy/job.yaml"
    assert_main_job_ran(root.sh(f"useradd -m kim; su - kim -c 'benchlane run {job}'"))
    assert root.sh("dpkg --verify benchlane benchlane-server benchlane-agent") == ""
    assert not list((root.path / "etc/systemd").rglob("benchlane*"))

    root.sh("dpkg --purge benchlane benchlane-server benchlane-agent")
    assert root.sh("find /usr /etc -name '*benchlane*'") == ""


def test_from_the_tarball_without_root(root):
    root.install("--no-install-recommends python3-numpy libcurl4 libsqlite3-0")
    (root.path / "try.sh").write_text("""
        mkdir 'my tools'
        tar -xf /packages/benchlane-*.tar.gz -C 'my tools' --strip-components 1
        ln -s 'my tools/bin/benchlane'
        ./benchlane run 'my tools/share/doc/benchlane/examples/numpy/job.yaml'
        ./benchlane report numpy-mlp --out report
        """)
    assert_main_job_ran(root.sh("useradd -m kim; su - kim -c 'bash -e /try.sh'"))
    assert list((root.path / "home/kim/report").glob("*.xlsx"))
    assert (
        root.sh("find /usr -name 'libxlsxwriter*' -o -name 'libcsv*' -o -name 'libminizip*'") == ""
    )


def test_from_a_clone(clone):
    assert_main_job_ran(check(["deploy/quickstart.sh"], cwd=clone.work, env=clone.env))


@pytest.mark.parametrize(("compiler", "flags"), [("c++", "-O2 -DNDEBUG"), ("clang++", "-O0")])
def test_the_client_builds_alone(clone, compiler, flags):
    options = {"cwd": clone.work, "env": {**clone.env, "CXX": compiler}}
    only = ["-DBENCHLANE_CLIENT_ONLY=ON", f"-DCMAKE_CXX_FLAGS_RELEASE={flags}"]
    check(["cmake", "--preset", "default", *only], **options)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    assert (
        re.findall(".*warning:.*", check(["cmake", "--build", "build", "-j", jobs], **options))
        == []
    )
    check(["cmake", "--install", "build", "--prefix", "out"], **options)
    assert os.listdir(clone.work / "out/bin") == ["benchlane"]
    assert "float32" in check(
        ["out/bin/benchlane", "run", "examples/numpy/job.yaml", "--dry-run"], **options
    )
