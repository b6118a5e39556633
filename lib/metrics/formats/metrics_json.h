#pragma once

#include "absl/status/statusor.h"
#include "lib/metrics/formats/formats.h"

namespace benchlane::metrics {

inline constexpr char kMetricsJson[] = "metrics.json";

// Reads `{name: number or list}`, with Python's bare NaN and Infinity. An error status means only
// that `source` could not be read.
absl::StatusOr<FileMetrics> ReadMetricsJson(const ByteSource& source);

}  // namespace benchlane::metrics
