#!/usr/bin/env bash
# Builds the wheel, and tries it on a bare Debian 12 in build/debian, and pip's own build from a
# clone. It needs root. Further arguments go to pytest, such as -k bare.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh build demo test package-test
deploy/wheel.sh
[[ -e build/debian/etc/debian_version && ! -e build/debian/debootstrap ]] ||
  debootstrap --variant=minbase bookworm build/debian >/dev/null
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest -s tests/optional/test_wheel.py "$@"
