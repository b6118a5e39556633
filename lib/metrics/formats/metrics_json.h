#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/metrics/metrics.h"

namespace benchlane::metrics {

inline constexpr char kMetricsJson[] = "metrics.json";

struct JsonMetric {
  std::string name;
  std::vector<double> steps;
  // Why `steps` cannot be used, if so.
  std::string fault;
};

struct MetricsJson {
  // In the file's order.
  std::vector<JsonMetric> metrics;
  // What is wrong with the file as a whole. `metrics` is then empty.
  std::string fault;
};

// Reads `{name: number or list}`, with Python's bare NaN and Infinity. An error status means only
// that `source` could not be read.
absl::StatusOr<MetricsJson> ReadMetricsJson(const ByteSource& source);

}  // namespace benchlane::metrics
