#!/usr/bin/env bash
# Stands in for MindSpore's build. Only one with `-p on` can print a profile.
set -euo pipefail
[[ $* == "-e ascend -j "*" -p on" ]]
mkdir -p build/package
cp fake_mindspore.py slowdown build/package
