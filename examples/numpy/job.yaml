# A small network that really trains, at two widths and two batch sizes. It needs only NumPy.
name: numpy-mlp
resources: {vendor: cpu}
params: {steps: 1500}
matrix:
  width: [64, 256]
  batch: [32, 128]
env: {OPENBLAS_NUM_THREADS: 1}
# The first python3 on PATH is often not the one that the system's packages serve.
setup: |
  python=python3
  python3 -c 'import numpy' 2>/dev/null || python=/usr/bin/python3
run: $python train.py --width "$width" --batch "$batch" --steps "$steps"
warmup: 1
repeat: 3
metrics:
  speed: {after: "speed:", skip: 1, reduce: median, unit: samples/s, better: higher}
  accuracy: {after: "accuracy:", reduce: last}
