#pragma once

#include <string>
#include <vector>

#include "lib/metrics/labels.h"

namespace benchlane::metrics {

// What a result file holds of one metric under one set of labels.
struct FileMetric {
  std::string name;
  std::vector<double> steps;
  // Why `steps` cannot be used, if so.
  std::string fault;
  Labels labels;
  // The file or "the log", as a message names it.
  std::string place;
  std::string unit;
  // What the numbers were multiplied by to be in `unit`.
  double factor = 1;
  // Earlier runs wrote all but the last step.
  bool appended = false;
};

}  // namespace benchlane::metrics
