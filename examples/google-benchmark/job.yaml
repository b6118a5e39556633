# Fifty benchmarks of Google Benchmark (Debian's libbenchmark-dev). Change kernels.h, and then:
#
#   benchlane run job.yaml --against HEAD --gate
name: kernels
presets: [google-benchmark]
resources: {vendor: cpu}
prepare:
  # Aligned, so that a change to one function does not move the loops of the others.
  build: g++ -O2 -falign-functions=64 -falign-loops=64 bench.cc -lbenchmark -o bench
run: >
  ./bench --benchmark_out="$BENCHLANE_OUT/out.json" --benchmark_filter="$BENCHLANE_FILTER"
  --benchmark_min_time=0.02 > /dev/null
