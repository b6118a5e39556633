#!/usr/bin/env bash
# Makes the packages and tries them on a bare Debian 12, in build/debian: under systemd too, and as
# container images. It needs root. Further arguments go to pytest, such as -k tarball.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh build demo test package package-test
cmake --preset default >/dev/null
cmake --build --preset programs
cpack --config build/CPackConfig.cmake >/dev/null
[[ -e build/debian/etc/debian_version && ! -e build/debian/debootstrap ]] ||
  debootstrap --variant=minbase bookworm build/debian >/dev/null
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_{packages,systemd,images}.py "$@"
