#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all.
# Usage: tests/run.sh [--sanitize]    the flag runs only the unit tests, under ASan and UBSan
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  "") preset=default folder=build ;;
  --sanitize) preset=sanitize folder=build-sanitize ;;
  *) echo "usage: tests/run.sh [--sanitize]" >&2 && exit 2 ;;
esac
# The tests run in other folders.
[[ -z ${BENCHLANE_CORPUS:-} ]] || BENCHLANE_CORPUS=$(realpath "$BENCHLANE_CORPUS")

deploy/install-packages.sh build demo test install-test
# NVIDIA's header, for the test of our NVML declarations, which is skipped without it.
[[ -d $folder/nvml ]] || /usr/bin/python3 -m pip install --quiet --no-deps --target "$folder/nvml" \
  nvidia-nvml-dev==13.5.79 || true
# Unpacked, since to install it would start a registry on every interface.
tests/unpack.sh build/registry docker-registry
cmake --preset "$preset" >/dev/null
cmake --build --preset "$preset" --parallel "$(nproc)"
ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure
# By its path, since the system's packages serve only this Python.
[[ $preset == sanitize ]] || /usr/bin/python3 -m pytest -ra tests/e2e
