#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/spec.pb.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/step_units.h"

namespace benchlane::metrics {

// What one log or file holds of one metric.
struct ScannedValues {
  // "the log", or a file's name in quotes.
  std::string place;
  // One from each record, in the metric's unit.
  std::vector<double> steps;
  // Why `steps` cannot be trusted, if so.
  std::string fault;
  bool over_limit = false;
  // The worker of each step. Empty if there is only one.
  std::vector<int> workers;
  // The first line where the literal has no number after it, as a clause for a message.
  std::string near_miss;
  // A longer label that was passed over although most of the values stand under such labels.
  std::string commoner_label;
  // The first line whose match `ignore` left out, or 0.
  int64_t ignored_line = 0;
  // The first line that holds a second value, or 0.
  int64_t crowded_line = 0;
  // The first line that is too long for a regex, or 0.
  int64_t long_line = 0;
};

// A rule and all that a run holds for it.
struct Evidence {
  v1::MetricRule rule;
  // The log's, metrics.json's, or one for each file that `from` matches, in order of name.
  std::vector<ScannedValues> scanned;
  Labels labels;
  // Present if the values come from text.
  std::optional<StepUnits> units;
  // Otherwise: what a file's numbers were multiplied by.
  double factor = 1;

  const std::string& unit() const { return units ? units->unit() : rule.unit(); }
};

}  // namespace benchlane::metrics
