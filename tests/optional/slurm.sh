#!/usr/bin/env bash
# Runs `benchlane slurm` on a private Slurm on loopback. It installs Debian's slurm-wlm and munge, and
# needs a whole build in build/. Further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh test slurm
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_slurm.py "$@"
