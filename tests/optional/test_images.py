"""Builds deploy/Dockerfile with Buildah, on build/debian as the base image; see packages.sh."""

import json
import os

from debian_root import BARE, assert_main_job_ran, check
from harness import ROOT, Daemon, Fleet, wait_for


def test_the_images_build_and_run_the_main_job(tmp_path):
    store = [
        "--root",
        tmp_path / "store",
        "--runroot",
        tmp_path / "run",
        "--storage-driver=overlay",
    ]
    buildah = ["buildah", *store]
    inside = ["--isolation=chroot"]

    def container(image):
        return check([*buildah, "from", "--pull=false", image]).strip()

    base = container("scratch")
    check([*buildah, "copy", base, BARE, "/"])
    check([*buildah, "commit", base, "debian:12"])
    check([*buildah, "tag", "debian:12", "debian:12-slim"])
    numpy = "apt-get update && apt-get install -y --no-install-recommends python3-numpy"
    check([*buildah, "run", *inside, base, "sh", "-c", numpy])
    check([*buildah, "commit", "--rm", base, "framework"])

    cache = check(["ccache", "--get-config", "cache_dir"]).strip()
    build = [
        *buildah,
        "build",
        *inside,
        "--pull-never",
        "--layers",
        f"--volume={cache}:/root/.cache/ccache",
    ]
    for target in ("server", "agent"):
        flags = ["--file=deploy/Dockerfile", "--build-arg=BASE=framework", f"--target={target}"]
        check([*build, *flags, f"--tag={target}", "."], cwd=ROOT)

    box = Fleet(tmp_path)

    def start(image, *args):
        config = json.loads(check([*buildah, "inspect", "--type=image", image]))["OCIv1"]["config"]
        argv = [
            *buildah,
            "run",
            *inside,
            f"--env=E2E_SANDBOX={tmp_path}",
            f"--volume={data}:/data",
            container(image),
        ]
        return Daemon(box, image, [*argv, *config["Entrypoint"], *args], {})

    try:
        data = tmp_path / "data"
        data.mkdir()
        os.chown(data, 7420, 7420)
        server = start("server", "--listen=127.0.0.1:0")
        wait_for(lambda: "listening as" in server.output(), "the server")
        box.env["BENCHLANE_ACCESS"] = str(data / "benchlane/admin.access")
        start("agent", "--access=/data/benchlane/agent.access", "--state=/var/lib/benchlane-agent")
        assert_main_job_ran(box.cli("run", ROOT / "examples/numpy/job.yaml").stdout)
    finally:
        box.close()
        check([*buildah, "rm", "--all"])
        check([*buildah, "rmi", "--all", "--force"])
