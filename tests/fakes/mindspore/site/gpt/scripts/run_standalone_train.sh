#!/usr/bin/env bash
# Stands in for GPT's launcher: DEVICE EPOCHS DATA.
set -euo pipefail
[[ $1 == 0 && $2 == 1 && $3 == */gpt_data ]]
python3 -Sm fake_mindspore gpt
