#!/usr/bin/env bash
# Runs a job with a service on real llama.cpp under GuideLLM, on the CPU. It installs 2.4 GB into
# build/serving, or $SERVING_DIR, and needs micromamba, Hugging Face for a tokenizer, and the programs
# in build/bin. Further arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder=$(realpath -m "${SERVING_DIR:-build/serving}")
bin=$folder/env/bin
# GuideLLM needs PyTorch, and PyPI's would bring CUDA.
[[ -x $bin/llama-server ]] || micromamba create --yes --quiet --prefix "$folder/env" \
  --channel conda-forge 'llama.cpp=9222=cpu*' pytorch-cpu python=3.12 pip
"$bin/pip" install --quiet guidellm==0.8.1 gguf==0.19.0
[[ -f $folder/model/model.gguf ]] || "$bin/python" tests/optional/serving_model.py "$folder/model"
SERVING_DIR=$folder PYTHONPATH=tests/e2e /usr/bin/python3 -m pytest tests/optional/test_llama_cpp.py "$@"
