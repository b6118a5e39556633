#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/metrics/scan.h"

namespace benchlane::metrics {

// A rule and all that a run holds for it.
struct Evidence {
  v1::MetricRule rule;
  // The log's, metrics.json's, or one for each file that `from` matches, in order of name.
  std::vector<ScannedValues> scanned;
  Labels labels;
};

struct Evaluated {
  double value = 0;
  // The tick of its steps, in the value's unit.
  double tick = 0;
};

// The run's value for `metric`; `all` is where its `minus` is looked up. The errors are NOT_FOUND
// where it never appears, FAILED_PRECONDITION where something it needs is missing, OUT_OF_RANGE
// past the limit on steps, and INVALID_ARGUMENT where a value cannot be trusted.
absl::StatusOr<Evaluated> Evaluate(const Evidence& metric, const std::vector<Evidence>& all,
                                   int devices);

}  // namespace benchlane::metrics
