#!/usr/bin/env bash
# Builds the fuzzer and runs each target on one core. Needs clang and libclang-rt-dev.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]
#
# What a target learns stays in build-fuzz/corpus, and an input that breaks it in
# build-fuzz/failures. Once the fault is fixed, add that input to tests/fuzz/seeds.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-15}
targets=("${@:2}")
[[ ${#targets[@]} -gt 0 ]] || mapfile -t targets < <(ls tests/fuzz/seeds)

cmake --preset fuzz >/dev/null
cmake --build --preset fuzz

failed=0
for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target" build-fuzz/failures
  log=build-fuzz/$target.log
  if BENCHLANE_FUZZ_TARGET=$target build-fuzz/bin/fuzzer -max_total_time="$seconds" -timeout=10 \
    -max_len=4096 -artifact_prefix="build-fuzz/failures/$target-" \
    "build-fuzz/corpus/$target" "tests/fuzz/seeds/$target" >"$log" 2>&1; then
    echo "$target: $(tail -n 1 "$log")"
  else
    echo "$target: FAILED; the whole report is in $log"
    tail -n 30 "$log"
    failed=1
  fi
done
exit "$failed"
