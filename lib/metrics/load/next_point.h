#pragma once

#include <optional>
#include <vector>

#include "lib/metrics/load/load.h"

namespace benchlane::metrics {

// The point to visit after these, or none. A load without axes has one point. Unless the load is
// adaptive, only the visits' labels matter.
//
// A search doubles the level until the SLO is missed, halves the gap until it is 5% or 1, and
// visits both sides of it again. Where two visits disagree a third decides, so a level's last visit
// is always on the side that counts.
std::optional<Labels> NextPoint(const v1::Load& load, const std::vector<LoadPoint>& visits);

}  // namespace benchlane::metrics
