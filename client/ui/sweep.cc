#include "client/print/sweeps/sweep_charts.h"
#include "client/ui/api.h"

namespace benchlane::client::ui {
namespace {

Json SweepChartJson(const SweepChart& chart) {
  Json record = {{"title", chart.title},
                 {"note", chart.note},
                 {"x", chart.x_title},
                 {"y", chart.y_title},
                 {"limit", KnownNumber(chart.limit.has_value(), chart.limit.value_or(0))},
                 {"curves", Json::array()},
                 {"frontier", Json::array()}};
  for (const SweepChart::Curve& curve : chart.curves) {
    Json points = Json::array();
    for (const SweepChart::Dot& dot : curve.dots) {
      points.push_back({{"x", dot.x},
                        {"y", dot.y},
                        {"level", dot.level},
                        {"name", dot.name},
                        {"missed", dot.missed}});
    }
    record["curves"].push_back({{"name", curve.name}, {"points", points}});
  }
  for (const SweepChart::Dot& dot : chart.frontier)
    record["frontier"].push_back({{"x", dot.x}, {"y", dot.y}});
  return record;
}

}  // namespace

absl::StatusOr<Json> SweepData(Session& session, const Query& query) {
  ASSIGN_OR_RETURN(const v1::Job job, JobOfQuery(session, query));
  ASSIGN_OR_RETURN(const Sweeps sweeps, FetchSweeps(session, job.id()));
  Json answer = {{"answers", SloAnswers(sweeps)}, {"charts", Json::array()}};
  for (const SweepChart& chart : ChartSweeps(sweeps))
    answer["charts"].push_back(SweepChartJson(chart));
  return answer;
}

}  // namespace benchlane::client::ui
