#include <benchmark/benchmark.h>

#include <numeric>

#include "kernels.h"

template <uint64_t (*kKernel)(const Bytes&)>
void Fold(benchmark::State& state) {
  Bytes bytes(state.range(0));
  std::iota(bytes.begin(), bytes.end(), 0);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(kKernel(bytes));
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

BENCHMARK(Fold<Polynomial>)->DenseRange(1000, 10000, 1000);
BENCHMARK(Fold<Modular>)->DenseRange(1000, 10000, 1000);
BENCHMARK(Fold<Shifted>)->DenseRange(1000, 10000, 1000);
BENCHMARK(Fold<Squared>)->DenseRange(1000, 10000, 1000);
BENCHMARK(Fold<Smoothed>)->DenseRange(1000, 10000, 1000);

BENCHMARK_MAIN();
