#pragma once

#include <vector>

#include "lib/metrics/load/load.h"
#include "lib/metrics/metrics.h"

// The metrics of a run that is a series of points. The agent reads a point as the server will.
namespace benchlane::metrics {

struct SweepRules {
  const std::vector<v1::MetricRule>& rules;
  const Formats& formats;
  const v1::Load& load;
};

struct PointReading {
  // Its values have the point's labels. A point that failed has one, which is a NaN with that
  // doubt.
  MetricSet set;
  LoadPoint point;
};

// `output` is that of the point alone.
absl::StatusOr<PointReading> ReadPoint(const SweepRules& rules, const Labels& labels,
                                       RunOutput output);

// The last visit to each point, and with an SLO each curve's slo_throughput and slo_load.
absl::StatusOr<MetricSet> ReadSweep(const SweepRules& rules, const v1::Sweep& sweep,
                                    const RunOutput& output);

}  // namespace benchlane::metrics
