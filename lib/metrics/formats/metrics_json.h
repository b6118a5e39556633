#pragma once

#include "absl/status/statusor.h"
#include "lib/metrics/formats/file_metric.h"
#include "lib/metrics/metrics.h"

namespace benchlane::metrics {

inline constexpr char kMetricsJson[] = "metrics.json";

struct FileMetrics {
  // In the file's order.
  std::vector<FileMetric> metrics;
  // What is wrong with the file as a whole. `metrics` is then empty.
  std::string fault;
};

// Reads `{name: number or list}`, with Python's bare NaN and Infinity. Objects may follow one
// another, and a name's values are then joined. An error status means only that `source` could not
// be read.
absl::StatusOr<FileMetrics> ReadMetricsJson(const ByteSource& source);

}  // namespace benchlane::metrics
