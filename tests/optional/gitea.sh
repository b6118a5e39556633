#!/usr/bin/env bash
# Tries `--comment` on a real Gitea on loopback. It needs micromamba, for conda-forge's build.
set -euo pipefail
cd "$(dirname "$0")/../.."

deploy/install-packages.sh build demo test
[[ -x build/gitea/bin/gitea ]] || micromamba create --yes --quiet --prefix "$PWD/build/gitea" -c conda-forge gitea
cmake --preset default >/dev/null
cmake --build --preset programs
PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_gitea.py "$@"
