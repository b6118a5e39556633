#include "lib/metrics/thinning.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace benchlane::metrics {

std::set<size_t> StepsToDraw(const std::vector<double>& values, size_t most) {
  const size_t count = values.size();
  const size_t stretch = count <= most ? 1 : (2 * count + most - 1) / most;
  std::set<size_t> steps;
  if (count > 0) steps = {0, count - 1};
  for (size_t begin = 0; begin < count; begin += stretch) {
    std::optional<size_t> least, greatest, broken;
    for (size_t i = begin; i < std::min(count, begin + stretch); ++i) {
      if (!std::isfinite(values[i])) {
        broken = broken.value_or(i);
        continue;
      }
      if (!least || values[i] < values[*least]) least = i;
      if (!greatest || values[i] > values[*greatest]) greatest = i;
    }
    for (const std::optional<size_t>& step : {least, greatest, broken}) {
      if (step) steps.insert(*step);
    }
  }
  return steps;
}

}  // namespace benchlane::metrics
