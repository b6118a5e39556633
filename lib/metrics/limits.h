#pragma once

#include <cstddef>

namespace benchlane::metrics {

// A longer line is read in windows of this size, which overlap by `kLineOverlapBytes`.
inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
inline constexpr size_t kLineOverlapBytes = size_t{16} << 10;

// Each search of a regex may read the rest of the line, so a line gets only so many.
inline constexpr int kMaxMatchesPerLine = 256;

inline constexpr size_t kMaxStepsPerMetric = 1'000'000;
// Of all the metrics that a run reads by pattern.
inline constexpr size_t kMaxStepsPerRun = 8'000'000;

// Of a regex whose group `metric` names them.
inline constexpr size_t kMaxNamedMetrics = 1000;

inline constexpr size_t kMaxMetricsJsonBytes = size_t{16} << 20;
inline constexpr size_t kMaxMetricsJsonKeys = 1000;
inline constexpr size_t kMaxMetricNameBytes = 128;

// Of what a run's formats read. A value is one metric of one benchmark.
inline constexpr size_t kMaxBenchmarks = 10'000;
inline constexpr size_t kMaxValuesPerRun = 100'000;
inline constexpr size_t kMaxRowsPerFormat = 200'000;
// A longer name is cut, and ends in a hash of the whole.
inline constexpr size_t kMaxBenchmarkNameBytes = 500;
inline constexpr size_t kMaxKeptJsonBytes = size_t{64} << 20;
inline constexpr size_t kMaxTableColumns = 1000;
inline constexpr size_t kMaxLabelsOfABlock = 1000;
inline constexpr size_t kMaxBlockLineBytes = size_t{16} << 10;
// std::regex, which Google Benchmark uses, takes stack for each alternative.
inline constexpr size_t kMaxFilterBytes = size_t{16} << 10;

}  // namespace benchlane::metrics
