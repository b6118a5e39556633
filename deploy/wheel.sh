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
# It holds its libraries already, so auditwheel only tags it with the oldest glibc that serves.
mapfile -t held < <("$tools/bin/python" -m zipfile --list build-wheel/plain/*.whl |
  sed -n 's|^[^ ]*/lib/benchlane/\(lib[^ ]*\) .*|--exclude=\1|p')
PATH=$PWD/$tools/bin:$PATH auditwheel repair "${held[@]}" --wheel-dir build-wheel/dist build-wheel/plain/*.whl
