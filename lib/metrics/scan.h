#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/metrics/metrics.h"
#include "lib/metrics/pattern.h"

namespace benchlane::metrics {

// What one log or file holds of one metric.
struct ScannedValues {
  // "the log", or a file's name in quotes.
  std::string place;
  // At most one from each line.
  std::vector<double> steps;
  // Why `steps` cannot be trusted, if so.
  std::string fault;
  bool over_limit = false;
  // The first line where the literal has no number after it, as a clause for a message.
  std::string near_miss;
  // The first line that holds a second value, or 0.
  int64_t crowded_line = 0;
  // The first line that is too long for a regex, or 0.
  int64_t long_line = 0;
};

struct Search {
  const Pattern* pattern = nullptr;
  ScannedValues* scanned = nullptr;
  // The metric's steps so far, in all of its files.
  size_t* metric_steps = nullptr;
};

// Reads `source` once for all the searches, and not at all for none. `run_steps` counts the steps
// of every metric.
absl::Status Scan(const ByteSource& source, const std::vector<Search>& searches, size_t& run_steps);

}  // namespace benchlane::metrics
