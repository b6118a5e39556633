#include "client/ui/curve.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace benchlane::client::ui {

Json CurveJson(const std::vector<double>& values, std::optional<int64_t> keep, size_t most) {
  const size_t count = values.size();
  const size_t stretch = count <= most ? 1 : (2 * count + most - 1) / most;
  std::set<size_t> steps;
  if (count > 0) steps = {0, count - 1};
  if (keep && static_cast<size_t>(*keep) < count) steps.insert(*keep);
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
  Json kept = Json::array();
  for (const size_t step : steps) kept.push_back(JsonNumber(values[step]));
  return {{"count", count}, {"steps", steps}, {"values", kept}};
}

}  // namespace benchlane::client::ui
