# How do a model server's throughput and latency change with load? It needs only NumPy.
# For your own server, change the two lines that start it and ask whether it is ready.
name: model-server
resources: {vendor: cpu}
params: {width: 512, requests: 2000}
env: {OPENBLAS_NUM_THREADS: 1}
# The first python3 on PATH is often not the one that the system's packages serve.
setup: |
  python=python3
  python3 -c 'import numpy' 2>/dev/null || python=/usr/bin/python3
service:
  run: $python serve.py --port "$BENCHLANE_PORT" --width "$width"
  ready: /ready
load: {clients: [1, 8]}
run: $python load.py --port "$BENCHLANE_PORT" --clients "$clients" --requests "$requests"
slo: {p99: 5ms}
repeat: 3
timeout: 5m
metrics:
  throughput: {after: "throughput:", unit: requests/s, better: higher}
  p50: {after: "p50:", unit: ms, better: lower}
  p99: {after: "p99:", unit: ms, better: lower}
