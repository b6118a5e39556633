# Fifty benchmarks of pytest-benchmark (Debian's python3-pytest-benchmark). Change folds.py, and then:
#
#   benchlane run job.yaml --against HEAD --gate
name: folds
presets: [pytest-benchmark]
resources: {vendor: cpu}
run: >
  /usr/bin/python3 -m pytest -q -k "$BENCHLANE_FILTER" --benchmark-json="$BENCHLANE_OUT/out.json"
  --benchmark-max-time=0.02 > /dev/null
