#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/metrics/metrics.h"

// The table of TorchBench's filter_overhead.py: each model's time without and with DCGM.
namespace benchlane::metrics {

struct OverheadRow {
  std::string model;
  // Means, in milliseconds. Absent for a side with no result.
  std::optional<double> plain_ms;
  std::optional<double> dcgm_ms;
};

struct OverheadLog {
  // In the log's order.
  std::vector<OverheadRow> rows;
  // One sentence for each side that has fewer results than it should, and the like.
  std::vector<std::string> warnings;
};

// Reads a log of that script's sweep. A value counts only for the model and side that it is under.
absl::StatusOr<OverheadLog> ReadOverheadLog(const ByteSource& log);

}  // namespace benchlane::metrics
