#include "client/print/sweeps/sweep_charts.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "lib/metrics/load/slo.h"
#include "lib/metrics/units.h"

namespace benchlane::client {
namespace {

constexpr char kTokenTime[] = "tpot_p50";
constexpr char kTokenRate[] = "output_throughput";

// From a metric's result and a value in its unit to a place on an axis.
using PlaceOnAxis = absl::FunctionRef<double(const v1::Result&, double)>;

std::string TitleOfMetric(const v1::Result& result) {
  return result.metric() + (result.unit().empty() ? "" : " (" + result.unit() + ")");
}

void FindFrontier(bool higher_x_is_better, SweepChart& chart) {
  std::vector<SweepChart::Dot> dots;
  for (const SweepChart::Curve& curve : chart.curves)
    dots.insert(dots.end(), curve.dots.begin(), curve.dots.end());
  std::ranges::sort(dots, {}, [&](const SweepChart::Dot& dot) {
    return std::pair(higher_x_is_better ? -dot.x : dot.x, -dot.y);
  });
  for (const SweepChart::Dot& dot : dots) {
    if (chart.frontier.empty() || dot.y > chart.frontier.back().y) chart.frontier.push_back(dot);
  }
  if (higher_x_is_better) std::ranges::reverse(chart.frontier);
}

// Empty if no point has both.
SweepChart PlotCurves(const Sweeps& sweeps, const std::string& x_metric, PlaceOnAxis x_of,
                      const std::string& y_metric, PlaceOnAxis y_of) {
  const auto can_be_drawn = [](double value) { return value > 1e-100 && value < 1e100; };
  SweepChart chart;
  std::vector<std::optional<double>> limits;
  for (const SweepCurve& curve : sweeps.curves) {
    const std::string& axis = metrics::LevelAxis(curve.load).name();
    const auto limit = std::ranges::find(curve.load.slo(), x_metric, &v1::Load::Limit::name);
    SweepChart::Curve drawn{curve.name().empty() ? axis : curve.name()};
    for (const SweepPoint& point : curve.points) {
      const auto x = point.results.find(x_metric), y = point.results.find(y_metric);
      if (!point.failure.empty() || x == point.results.end() || y == point.results.end()) continue;
      const std::string& level = point.labels.at(axis);
      const SweepChart::Dot dot{
          x_of(x->second, x->second.value()), y_of(y->second, y->second.value()), level,
          std::string(
              absl::StripAsciiWhitespace(absl::StrCat(curve.name(), " ", axis, "=", level))),
          2 * point.CountMet(curve.load) <= std::ssize(point.runs)};
      if (can_be_drawn(dot.x) && can_be_drawn(dot.y)) drawn.dots.push_back(dot);
      const auto bound = limit == curve.load.slo().end()
                             ? std::nullopt
                             : metrics::BoundIn(*limit, x->second.unit());
      limits.push_back(bound ? std::optional(x_of(x->second, *bound)) : std::nullopt);
    }
    if (!drawn.dots.empty()) chart.curves.push_back(std::move(drawn));
  }
  // Cases may have limits of their own, which one line would misstate.
  if (!limits.empty() && can_be_drawn(limits[0].value_or(0)) &&
      std::ranges::count(limits, limits[0]) == std::ssize(limits))
    chart.limit = limits[0];
  const v1::Load& load = sweeps.curves[0].load;
  chart.note = absl::StrCat("Numbers are the ", metrics::LevelAxis(load).name(),
                            ". The grey band is the frontier, which no point beats on both axes.",
                            load.slo().empty() ? "" : " Hollow points miss the SLO.");
  return chart;
}

}  // namespace

std::vector<SweepChart> ChartSweeps(const Sweeps& sweeps) {
  std::vector<SweepChart> charts;
  if (sweeps.curves.empty()) return charts;
  const v1::Load& load = sweeps.curves[0].load;
  const auto add = [&](SweepChart chart, const std::string& title, const std::string& x,
                       const std::string& y, bool higher_x_is_better) {
    chart.title = title;
    chart.x_title = x;
    chart.y_title = y;
    FindFrontier(higher_x_is_better, chart);
    if (!chart.curves.empty()) charts.push_back(std::move(chart));
  };
  const auto as_it_is = [](const v1::Result&, double value) { return value; };
  const std::vector<const v1::Result*> leading = LeadingMetrics(sweeps);
  for (const v1::Result* latency : leading) {
    if (leading[0]->metric() != load.throughput() || latency->better() != v1::BETTER_LOWER ||
        (!charts.empty() &&
         std::ranges::count(load.slo(), latency->metric(), &v1::Load::Limit::name) == 0)) {
      continue;
    }
    add(PlotCurves(sweeps, latency->metric(), as_it_is, load.throughput(), as_it_is),
        "Throughput against " + latency->metric(), TitleOfMetric(*latency),
        TitleOfMetric(*leading[0]), false);
  }
  add(PlotCurves(
          sweeps, kTokenTime,
          [](const v1::Result& result, double time) {
            return 1 / (time * metrics::SecondsIn(result.unit()));
          },
          kTokenRate,
          [](const v1::Result& result, double rate) {
            return result.unit() == "tokens/s" ? rate / std::max(result.devices(), 1) : 0;
          }),
      "For a device and for a user", "tokens/s for a user (1 / tpot_p50)",
      "output tokens/s for a device", true);
  return charts;
}

}  // namespace benchlane::client
