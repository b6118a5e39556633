#!/usr/bin/env bash
# The tests of containers on a private daemon of Debian's Docker, and Apptainer from conda-forge and
# rootless Podman. It needs root and micromamba. Further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh build demo test rootless
tests/unpack.sh build/registry docker-registry
tests/unpack.sh build/docker docker.io containerd
[[ -d build/apptainer ]] || micromamba create -y -q -p "$PWD/build/apptainer" -c conda-forge apptainer
cmake --preset default >/dev/null
cmake --build build --target programs fake_nvml fake_dcmi
BENCHLANE_TEST_ENGINE=docker /usr/bin/python3 -m pytest tests/e2e/test_containers.py "$@"
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_unprivileged.py "$@"
