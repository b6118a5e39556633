#pragma once

#include <vector>

namespace benchlane::analysis {

// The step in which a metric seems to move.
struct Resolution {
  // In the metric's unit, and at most its smallest value.
  double tick = 0;
  // No side ever varied, so `tick` is only the last decimal place, and the true one may be coarser.
  bool constant = false;
};

// The values are positive and finite. `first` is not empty; `second` may be.
Resolution EstimateResolution(const std::vector<double>& first, const std::vector<double>& second);

}  // namespace benchlane::analysis
