#include "lib/metrics/load/slo.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/units.h"

namespace benchlane::metrics {

std::optional<double> BoundIn(const v1::Load::Limit& limit, const std::string& unit) {
  if (limit.unit().empty() || limit.unit() == unit) return limit.bound();
  const std::optional<Conversion> conversion =
      ConversionBetween(UnitOf(limit.unit()), UnitOf(unit));
  if (!conversion || conversion->inverts) return std::nullopt;
  return conversion->Apply(limit.bound());
}

absl::Status CheckGivesTargets(const v1::Load& load, const LoadPoint& point) {
  if (!point.failure.empty() || (load.slo().empty() && !IsAdaptive(load))) return absl::OkStatus();
  if (!point.figures.contains(load.throughput()))
    return Invalid("there is no single value of ", Quoted(load.throughput()));
  for (const v1::Load::Limit& limit : load.slo()) {
    const auto figure = point.figures.find(limit.name());
    if (figure == point.figures.end()) {
      return Invalid("the SLO limits ", Quoted(limit.name()),
                     ", which has no single value; have the client report it");
    }
    if (!BoundIn(limit, figure->second.unit)) {
      return Invalid("the SLO limits ", Quoted(limit.name()), " in ", Quoted(limit.unit()),
                     ", and it comes in ", Quoted(figure->second.unit), R"(; give it a "unit")");
    }
  }
  return absl::OkStatus();
}

std::string WhySloMissed(const v1::Load& load, const LoadPoint& point) {
  if (!point.failure.empty()) return "it " + point.failure;
  if (!point.figures.contains(load.throughput())) return "there is no " + load.throughput();
  std::string why;
  for (const v1::Load::Limit& limit : load.slo()) {
    const auto figure = point.figures.find(limit.name());
    if (figure == point.figures.end()) return "there is no " + limit.name();
    const auto& [value, unit] = figure->second;
    const double bound = BoundIn(limit, unit).value_or(NAN);
    if (limit.at_least() ? value >= bound : value <= bound) continue;
    absl::StrAppendFormat(&why, "%s%s is %.*g%s%s", why.empty() ? "" : " and ", limit.name(),
                          std::abs(value - bound) < 1e-3 * bound ? 12 : 5, value,
                          unit.empty() ? "" : " ", unit);
  }
  return why;
}

SloEdge FindSloEdge(const v1::Load& load, const std::vector<LoadPoint>& curve) {
  std::map<double, const LoadPoint*> by_level;
  for (const LoadPoint& point : curve) by_level[LevelOf(load, point.labels)] = &point;
  const auto throughput = [&](const LoadPoint* point) {
    return point->figures.at(load.throughput()).value;
  };
  SloEdge edge;
  const LoadPoint* last_miss = nullptr;
  for (const auto& [level, point] : by_level) {
    if (WhySloMissed(load, *point).empty()) {
      const bool is_best = edge.best == nullptr || throughput(point) >= throughput(edge.best);
      edge = {point, nullptr, is_best ? point : edge.best, last_miss};
    } else {
      last_miss = point;
      if (edge.missed == nullptr) edge.missed = point;
    }
  }
  return edge;
}

}  // namespace benchlane::metrics
