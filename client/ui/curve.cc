#include "client/ui/curve.h"

#include "lib/metrics/thinning.h"

namespace benchlane::client::ui {

Json CurveJson(const std::vector<double>& values, std::optional<int64_t> keep, size_t most) {
  std::set<size_t> steps = metrics::StepsToDraw(values, most);
  if (keep && static_cast<size_t>(*keep) < values.size()) steps.insert(*keep);
  Json kept = Json::array();
  for (const size_t step : steps) kept.push_back(JsonNumber(values[step]));
  return {{"count", values.size()}, {"steps", steps}, {"values", kept}};
}

}  // namespace benchlane::client::ui
