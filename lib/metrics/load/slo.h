#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/metrics/load/load.h"

namespace benchlane::metrics {

// The limit's bound in that unit. Absent if it cannot be converted.
std::optional<double> BoundIn(const v1::Load::Limit& limit, const std::string& unit);

// Whether a point that has a result gives all that the SLO and saturation are judged by.
absl::Status CheckGivesTargets(const v1::Load& load, const LoadPoint& point);

// "ttft_p99 is 812 ms", or the point's failure. Empty if it meets the SLO.
std::string WhySloMissed(const v1::Load& load, const LoadPoint& point);

// They point into the curve, and are null where there is none.
struct SloEdge {
  // The highest load that met the SLO, and the next one above it.
  const LoadPoint* met = nullptr;
  const LoadPoint* missed = nullptr;
  // Of the loads that met it, the one with the most throughput, which may fall past a peak.
  const LoadPoint* best = nullptr;
  // The highest load below `met` that missed it.
  const LoadPoint* gap = nullptr;
};

// `curve` has one point for each level, in any order.
SloEdge FindSloEdge(const v1::Load& load, const std::vector<LoadPoint>& curve);

}  // namespace benchlane::metrics
