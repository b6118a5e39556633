#include "lib/metrics/load/next_point.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "lib/metrics/load/slo.h"

namespace benchlane::metrics {
namespace {

using Visits = std::vector<const LoadPoint*>;

constexpr int kStepsInALevel = 20;

// "" when it is over, here and below.
std::string NextProbe(const v1::Load& load, const Visits& visits) {
  const v1::Load::Axis& axis = LevelAxis(load);
  if (visits.empty()) return axis.values(0);
  std::map<int, std::vector<bool>> met_at;
  for (const LoadPoint* visit : visits)
    met_at[static_cast<int>(LevelOf(load, visit->labels))].push_back(
        WhySloMissed(load, *visit).empty());
  // 0: none. Levels start at 1.
  int pass = 0, miss = 0;
  for (const auto& [level, met] : met_at) {
    if (met.size() == 2 && met[0] != met[1]) return absl::StrCat(level);
    if (miss == 0) (met.back() ? pass : miss) = level;
  }
  const int highest = static_cast<int>(LevelOf(load, {{axis.name(), axis.values(1)}}));
  if (miss == 0 && pass < highest) return absl::StrCat(std::min(2 * pass, highest));
  if (pass > 0 && miss - pass > std::max(1, pass / kStepsInALevel))
    return absl::StrCat((pass + miss) / 2);
  for (const int level : {pass, miss}) {
    if (level > 0 && met_at.at(level).size() == 1) return absl::StrCat(level);
  }
  return "";
}

bool IsSaturated(const v1::Load& load, const Visits& visits) {
  if (load.saturation() <= 0 || visits.empty()) return false;
  if (!visits.back()->failure.empty()) return true;
  const auto throughput = [&](size_t back) {
    return visits[visits.size() - back]->figures.at(load.throughput()).value;
  };
  return visits.size() > 1 && throughput(1) < throughput(2) * (1 + load.saturation());
}

std::string NextLevel(const v1::Load& load, const Visits& visits) {
  if (load.search()) return NextProbe(load, visits);
  const auto& levels = LevelAxis(load).values();
  const int done = static_cast<int>(visits.size());
  return done >= levels.size() || IsSaturated(load, visits) ? "" : levels[done];
}

std::vector<Labels> CurvesOf(const v1::Load& load) {
  std::vector<Labels> curves(1);
  for (int i = 0; i + 1 < load.axes_size(); ++i) {
    std::vector<Labels> longer;
    for (const Labels& curve : curves) {
      for (const std::string& value : load.axes(i).values())
        longer.emplace_back(curve)[load.axes(i).name()] = value;
    }
    curves = std::move(longer);
  }
  return curves;
}

}  // namespace

std::optional<Labels> NextPoint(const v1::Load& load, const std::vector<LoadPoint>& visits) {
  if (load.axes().empty()) return visits.empty() ? std::optional(Labels()) : std::nullopt;
  std::map<Labels, Visits> by_curve;
  for (const LoadPoint& visit : visits) by_curve[CurveOf(load, visit.labels)].push_back(&visit);
  for (Labels& labels : CurvesOf(load)) {
    const std::string level = NextLevel(load, by_curve[labels]);
    if (level.empty()) continue;
    labels[LevelAxis(load).name()] = level;
    return labels;
  }
  return std::nullopt;
}

}  // namespace benchlane::metrics
