#!/usr/bin/env bash
# Stands in for ReID's launcher, which leaves a folder and a log for each of eight ranks.
set -euo pipefail
[[ $BENCHLANE_DEVICES == 8 ]]
for rank in {0..7}; do
  mkdir "device_$rank"
  python3 -Sm fake_mindspore reid "$rank" >"device_$rank/test_reid_stage123_log$rank.log"
done
