#!/usr/bin/env bash
# Runs examples/paddle on real PaddlePaddle, on the CPU. It installs PyPI's package into
# build/paddle-venv, and needs the programs in build/bin. Further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

venv=$PWD/build/paddle-venv
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet paddlepaddle==3.3.1 setuptools
PADDLE_VENV=$venv PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_paddle.py "$@"
