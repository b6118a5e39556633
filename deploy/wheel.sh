#!/usr/bin/env bash
# Builds a wheel of the three programs and the Python package into build-wheel/dist, on Debian 12.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build wheel
tools=build-wheel/tools
if [[ ! -x $tools/bin/auditwheel ]]; then
  /usr/bin/python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet auditwheel patchelf
fi
rm -rf build-wheel/dist build-wheel/plain
"$tools/bin/pip" wheel --quiet --no-deps --wheel-dir build-wheel/plain .
# It holds its libraries already. This checks that, and tags it with the oldest glibc that serves.
PATH=$PWD/$tools/bin:$PATH auditwheel repair --wheel-dir build-wheel/dist build-wheel/plain/*.whl
