# How do a model server's throughput and latency change with load? It needs only NumPy.
# For your own server, change the two lines that start it and ask whether it is ready.
name: model-server
resources: {vendor: cpu}
params: {width: 512, requests: 2000}
matrix:
  clients: [1, 8]
env: {OPENBLAS_NUM_THREADS: 1}
# Each run has a server of its own, on a port that no other run has. Its start is not timed.
setup: |
  # The first python3 on PATH is often not the one that the system's packages serve.
  python=python3
  python3 -c 'import numpy' 2>/dev/null || python=/usr/bin/python3
  $python serve.py --port "$BENCHLANE_PORT" --width "$width" &
  server=$!
  trap 'kill $server 2>/dev/null; wait' EXIT
  until $python load.py --port "$BENCHLANE_PORT" --probe; do
    kill -0 $server 2>/dev/null || { echo "the server ended before it was ready"; exit 1; }
    sleep 0.1
  done
run: $python load.py --port "$BENCHLANE_PORT" --clients "$clients" --requests "$requests"
repeat: 3
timeout: 5m
metrics:
  throughput: {after: "throughput:", unit: requests/s, better: higher}
  p50: {after: "p50:", unit: ms, better: lower}
  p99: {after: "p99:", unit: ms, better: lower}
