#!/usr/bin/env bash
# Installs the peers, builds, and measures the performance targets. Slurm needs root.
# Usage: tests/bench/run.sh [ROW...]
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh build test slurm bench
if [[ ! -e build/peers/ready ]]; then
  /usr/bin/python3 -m venv build/peers
  build/peers/bin/pip install --quiet hyperqueue==0.27.0 mlflow-skinny==3.19.0 \
    sqlalchemy==2.1.10 alembic==1.20.1
  touch build/peers/ready
fi
cmake --preset default >/dev/null
cmake --build build --target programs bare_stream >&2
exec /usr/bin/python3 tests/bench/targets.py "$@"
