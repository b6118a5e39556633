#pragma once

#include <set>
#include <vector>

namespace benchlane::metrics {

// About `most` steps to draw a curve by. What is kept of each stretch is its least and greatest
// value and its first that is not finite, so no spike is lost. The ends stay too.
std::set<size_t> StepsToDraw(const std::vector<double>& values, size_t most);

}  // namespace benchlane::metrics
