#include "client/print/sweeps/sweeps.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "client/link/queries.h"
#include "client/print/compare/verdict_table.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/load/slo.h"
#include "lib/verdict/job_data.h"

namespace benchlane::client {
namespace {

void AddToPoint(const v1::Result& result, SweepPoint& point) {
  point.results[result.metric()] = result;
  const v1::Doubt* mishap = metrics::MishapAmong(result.doubts());
  if (mishap != nullptr) point.failure = mishap->text();
  for (const v1::Result::Sample& sample : result.samples()) {
    metrics::LoadPoint& run = point.runs[sample.repeat()];
    run.labels = point.labels;
    if (mishap != nullptr && std::isnan(sample.value())) {
      run.failure = "failed";
    } else {
      run.figures[result.metric()] = {sample.value(), result.unit()};
    }
  }
}

// The edges that the curve's runs found, lowest first. They point into `runs`.
std::vector<metrics::SloEdge> EdgesOf(const SweepCurve& curve,
                                      std::map<int, std::vector<metrics::LoadPoint>>& runs) {
  for (const SweepPoint& point : curve.points) {
    for (const auto& [repeat, found] : point.runs) runs[repeat].push_back(found);
  }
  std::vector<metrics::SloEdge> edges;
  edges.reserve(runs.size());
  for (const auto& [repeat, points] : runs)
    edges.push_back(metrics::FindSloEdge(curve.load, points));
  std::ranges::stable_sort(edges, {}, [&](const metrics::SloEdge& edge) {
    return edge.met == nullptr ? std::pair(0.0, 0.0)
                               : std::pair(metrics::LevelOf(curve.load, edge.met->labels),
                                           edge.met->figures.at(curve.load.throughput()).value);
  });
  return edges;
}

const SweepPoint& PointAt(const SweepCurve& curve, const metrics::LoadPoint& run) {
  return *std::ranges::find(curve.points, run.labels, &SweepPoint::labels);
}

// These two give the table's figures, where it has some that agree with the run.
std::string SayThroughput(const SweepCurve& curve, const metrics::LoadPoint& run) {
  const SweepPoint& point = PointAt(curve, run);
  const v1::Result& result = point.results.at(curve.load.throughput());
  return absl::StrCat(point.failure.empty() ? FormatFigure(result, result.value())
                                            : FormatNumber(run.figures.at(result.metric()).value),
                      " ", result.unit().empty() ? result.metric() : result.unit());
}

std::string SayMiss(const SweepCurve& curve, const metrics::LoadPoint& run) {
  const SweepPoint& point = PointAt(curve, run);
  metrics::LoadPoint joined;
  for (const auto& [name, result] : point.results)
    joined.figures[name] = {result.value(), result.unit()};
  const std::string why = point.failure.empty() ? metrics::WhySloMissed(curve.load, joined) : "";
  return why.empty() ? metrics::WhySloMissed(curve.load, run) : why;
}

std::string SloAnswerOf(const SweepCurve& curve) {
  std::map<int, std::vector<metrics::LoadPoint>> runs;
  const std::vector<metrics::SloEdge> edges = EdgesOf(curve, runs);
  const std::string& axis = metrics::LevelAxis(curve.load).name();
  const auto level = [&](const metrics::LoadPoint* point) {
    return point == nullptr ? "none" : point->labels.at(axis);
  };
  const auto throughput = [&](const metrics::LoadPoint* point) {
    return point->figures.at(curve.load.throughput()).value;
  };
  const metrics::SloEdge& edge = edges[(edges.size() - 1) / 2];
  std::string text = (curve.name().empty() ? "it" : curve.name()) + " meets the SLO ";
  if (edge.met == nullptr) {
    text += "at no load";
  } else {
    absl::StrAppend(&text, "up to ", axis, "=", level(edge.met), ", with ",
                    SayThroughput(curve, *edge.met));
    if (throughput(edge.best) > 1.01 * throughput(edge.met))
      absl::StrAppend(&text, ", and ", SayThroughput(curve, *edge.best), " at ", level(edge.best));
    if (edge.gap != nullptr) absl::StrAppend(&text, ", but not at ", level(edge.gap));
  }
  absl::StrAppend(&text, "; ",
                  edge.missed == nullptr ? "no higher load was tried"
                                         : absl::StrCat("at ", level(edge.missed), ", ",
                                                        SayMiss(curve, *edge.missed)));
  if (level(edges.front().met) == level(edges.back().met)) return text;
  return absl::StrCat(text, "; that is the middle of ", Count(std::ssize(edges), "run"),
                      ", whose highest loads were from ", level(edges.front().met), " to ",
                      level(edges.back().met));
}

// In the order in which they ran, and for a search by level.
void SortPoints(SweepCurve& curve) {
  const v1::Load::Axis& axis = metrics::LevelAxis(curve.load);
  std::ranges::stable_sort(curve.points, {}, [&](const SweepPoint& point) {
    return curve.load.search()
               ? metrics::LevelOf(curve.load, point.labels)
               : static_cast<double>(
                     std::ranges::find(axis.values(), point.labels.at(axis.name())) -
                     axis.values().begin());
  });
}

}  // namespace

int SweepPoint::CountMet(const v1::Load& load) const {
  return static_cast<int>(std::ranges::count_if(
      runs, [&](const auto& run) { return metrics::WhySloMissed(load, run.second).empty(); }));
}

std::string SweepCurve::name() const {
  return std::string(absl::StripAsciiWhitespace(metrics::NameOf(setting) + " " + variant));
}

Sweeps ArrangeSweeps(const std::vector<v1::Case>& cases, const std::vector<v1::Result>& results) {
  const std::set<std::string> varying = verdict::ParamsThatVary(cases);
  Sweeps sweeps;
  std::map<std::tuple<int64_t, metrics::Labels, std::string>, size_t> places;
  std::map<std::pair<int64_t, metrics::Labels>, size_t> ranks;
  for (const v1::Result& result : results) {
    const auto item = std::ranges::lower_bound(cases, result.case_number(), {}, &v1::Case::number);
    if (item == cases.end() || metrics::LoadOf(item->spec()).axes().empty()) return {};
    const v1::Load& load = metrics::LoadOf(item->spec());
    const metrics::Labels labels = metrics::LabelsOf(result.labels());
    if (labels.contains(metrics::kBenchmark)) return {};
    if (!labels.contains(metrics::LevelAxis(load).name())) {
      sweeps.others.push_back(result);
      continue;
    }
    metrics::Labels setting = metrics::CurveOf(load, labels);
    for (const v1::Param& param : item->params()) {
      if (varying.contains(param.name())) setting[param.name()] = param.value();
    }
    ranks.try_emplace({item->number(), setting}, ranks.size());
    const auto [place, added] =
        places.try_emplace({item->number(), setting, result.variant()}, sweeps.curves.size());
    if (added) sweeps.curves.push_back({item->number(), result.variant(), setting, load});
    std::vector<SweepPoint>& points = sweeps.curves[place->second].points;
    const auto known = std::ranges::find(points, labels, &SweepPoint::labels);
    AddToPoint(result, known == points.end() ? points.emplace_back(SweepPoint{labels}) : *known);
  }
  std::ranges::stable_sort(sweeps.curves, {}, [&](const SweepCurve& curve) {
    return ranks.at({curve.case_number, curve.setting});
  });
  for (SweepCurve& curve : sweeps.curves) SortPoints(curve);
  return sweeps;
}

absl::StatusOr<Sweeps> FetchSweeps(Session& session, int64_t job_id,
                                   const v1::Judgement& judgement) {
  ASSIGN_OR_RETURN(const v1::Command first, FetchFirstCommand(session, job_id));
  if (!first.has_load()) return Sweeps();
  ASSIGN_OR_RETURN(const std::vector<v1::Case> cases,
                   FetchCases(session, job_id, /*unsuccessful=*/false, /*with_specs=*/true));
  v1::ListResultsRequest request;
  request.set_job_id(job_id);
  request.set_with_samples(true);
  ASSIGN_OR_RETURN(std::vector<v1::Result> results, FetchResults(session, request));
  TakeJudgedValues(judgement, results);
  return ArrangeSweeps(cases, results);
}

std::vector<const v1::Result*> LeadingMetrics(const Sweeps& sweeps,
                                              std::vector<std::string> judged) {
  constexpr size_t kLeastLeading = 4;
  std::map<std::string, const v1::Result*> given;
  for (const SweepCurve& curve : sweeps.curves) {
    for (const SweepPoint& point : curve.points) {
      for (const auto& [name, result] : point.results) given.try_emplace(name, &result);
    }
  }
  std::vector<const v1::Result*> leading;
  const auto add = [&](const std::string& name) {
    if (const auto entry = given.extract(name)) leading.push_back(entry.mapped());
  };
  const v1::Load& load = sweeps.curves.at(0).load;
  add(load.throughput());
  for (const std::string& name : judged) add(name);
  for (const v1::Load::Limit& limit : load.slo()) add(limit.name());
  judged = {"ttft_p99", "tpot_p50", "ttft_p50", "tpot_p99"};
  for (const auto& [name, result] : given) {
    if (result->better() != v1::BETTER_UNSPECIFIED && !result->incidental()) judged.push_back(name);
  }
  for (const auto& [name, result] : given) judged.push_back(name);
  for (size_t i = 0; i < judged.size() && leading.size() < kLeastLeading; ++i) add(judged[i]);
  return leading;
}

std::vector<std::string> SloAnswers(const Sweeps& sweeps) {
  std::vector<std::string> answers;
  for (const SweepCurve& curve : sweeps.curves) {
    if (!curve.load.slo().empty()) answers.push_back(SloAnswerOf(curve));
  }
  return answers;
}

}  // namespace benchlane::client
