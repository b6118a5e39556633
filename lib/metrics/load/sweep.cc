#include "lib/metrics/load/sweep.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/formats/formats.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/load/failures.h"
#include "lib/metrics/load/slo.h"
#include "lib/metrics/name_glob.h"

namespace benchlane::metrics {
namespace {

ByteSource SliceOf(const ByteSource& source, int64_t begin, int64_t end) {
  return [&source, begin, end](const ByteSink& sink) {
    int64_t at = 0;
    const absl::Status status = source([&](absl::string_view chunk) {
      const int64_t from = std::clamp<int64_t>(begin - at, 0, std::ssize(chunk));
      const int64_t to = std::clamp<int64_t>(end - at, from, std::ssize(chunk));
      RETURN_IF_ERROR(sink(chunk.substr(from, to - from)));
      at += std::ssize(chunk);
      return at >= end ? absl::CancelledError() : absl::OkStatus();
    });
    return at > 0 && at >= end ? absl::OkStatus() : status;
  };
}

RunOutput OutputOfPoint(const v1::Sweep::Point& point, const RunOutput& run) {
  RunOutput own{.log = SliceOf(run.log, std::max<int64_t>(point.log_begin(), 0),
                               std::max<int64_t>(point.log_end(), 0)),
                .devices = run.devices,
                .benchmarks = run.benchmarks,
                .rises = {point.rises().begin(), point.rises().end()},
                .allow_failures = run.allow_failures};
  for (const ReturnedFile& file : run.files) {
    if (file.name != kServiceLog && file.name.starts_with(point.folder()))
      own.files.push_back({file.name.substr(point.folder().size()), file.bytes});
  }
  return own;
}

std::string WhyRequestsFailed(const v1::Load& load, const LoadPoint& point, double allowed) {
  const auto value_of = [&](const std::string& name) {
    return point.figures.contains(name) ? point.figures.at(name).value : NAN;
  };
  if (const double failed = value_of(kFailedRequests); failed > 0) {
    std::string why = WhyTooManyFailed(failed, value_of(kCompletedRequests), allowed);
    if (!why.empty()) return why;
  }
  if (value_of(kCompletedRequests) <= 0) return "no request was completed";
  const bool lacks_throughput =
      point.figures.contains(load.throughput()) && !(value_of(load.throughput()) > 0);
  return lacks_throughput && !load.slo().empty() ? "it has no " + load.throughput() : "";
}

// For a client that no format describes. What else such a point lacks is no problem.
void FailIfRequestsDid(const SweepRules& rules, double allowed, PointReading& reading) {
  const std::string why = WhyRequestsFailed(rules.load, reading.point, allowed);
  if (why.empty()) return;
  if (rules.load.axes().empty()) return reading.set.problems.push_back(why);
  const v1::MetricRule* throughput = RuleOf(rules.rules, rules.load.throughput());
  MetricValue failed = ValueOfMishap(
      rules.rules,
      {.metric = throughput == nullptr ? reading.set.metrics[0].name : rules.load.throughput(),
       .doubt = MakeDoubt(v1::Doubt::KIND_FAILED, why)});
  reading.point = {.labels = reading.point.labels, .failure = failed.doubts[0].text()};
  reading.set = {.metrics = {std::move(failed)}};
}

void AddSloFigures(const v1::Load& load, const std::vector<PointReading>& readings,
                   MetricSet& set) {
  std::map<Labels, std::vector<LoadPoint>> curves;
  std::string unit;
  for (const PointReading& reading : readings) {
    curves[CurveOf(load, reading.point.labels)].push_back(reading.point);
    if (reading.point.failure.empty()) unit = reading.point.figures.at(load.throughput()).unit;
  }
  for (const auto& [labels, curve] : curves) {
    const SloEdge edge = FindSloEdge(load, curve);
    const double throughput =
        edge.best == nullptr ? 0 : edge.best->figures.at(load.throughput()).value;
    const double level = edge.met == nullptr ? 0 : LevelOf(load, edge.met->labels);
    set.metrics.push_back({.name = kSloThroughput,
                           .value = throughput,
                           .steps = {throughput},
                           .unit = unit,
                           .better = v1::BETTER_HIGHER,
                           .labels = labels});
    set.metrics.push_back({.name = kSloLoad, .value = level, .steps = {level}, .labels = labels});
  }
}

}  // namespace

absl::StatusOr<PointReading> ReadPoint(const SweepRules& rules, const Labels& labels,
                                       RunOutput output) {
  output.is_point = !labels.empty();
  PointReading reading{.point = {labels}};
  ASSIGN_OR_RETURN(reading.set, ReadMetrics(rules.rules, output, rules.formats));
  for (const MetricValue& metric : reading.set.metrics) {
    if (metric.name == kTimeToReady || metric.name == kSloThroughput || metric.name == kSloLoad)
      reading.set.problems.push_back("benchlane gives " + metric.name + " itself; rename yours");
    if (!metric.labels.empty()) continue;
    if (const v1::Doubt* mishap = MishapAmong(metric.doubts)) {
      reading.point.failure = mishap->text();
    } else {
      reading.point.figures[metric.name] = {metric.value, metric.unit};
    }
  }
  FailIfRequestsDid(rules, output.allow_failures, reading);
  const absl::Status targets = CheckGivesTargets(rules.load, reading.point);
  if (!targets.ok() && reading.set.problems.empty())
    reading.set.problems.emplace_back(targets.message());
  for (MetricValue& metric : reading.set.metrics)
    metric.labels.insert(labels.begin(), labels.end());
  for (std::string& problem : reading.set.problems)
    problem.insert(0, labels.empty() ? "" : "at " + NameOf(labels) + ": ");
  return reading;
}

absl::StatusOr<MetricSet> ReadSweep(const SweepRules& rules, const v1::Sweep& sweep,
                                    const RunOutput& output) {
  const v1::Load& load = rules.load;
  if (sweep.points().empty())
    return MetricSet{.problems = {"its agent is too old for `service` and `load`; upgrade it"}};
  std::vector<PointReading> readings;
  std::map<Labels, size_t> places;
  size_t values = 0;
  for (const v1::Sweep::Point& point : sweep.points()) {
    if (point.values_size() != load.axes_size()) return Invalid("a point lacks an axis");
    Labels labels;
    for (int i = 0; i < load.axes_size(); ++i) labels[load.axes(i).name()] = point.values(i);
    ASSIGN_OR_RETURN(PointReading reading, ReadPoint(rules, labels, OutputOfPoint(point, output)));
    if (!reading.set.problems.empty()) return MetricSet{.problems = reading.set.problems};
    if ((values += reading.set.metrics.size()) > kMaxValuesPerRun) {
      return MetricSet{.problems = {absl::StrCat("its points have over ", kMaxValuesPerRun,
                                                 " values; move an axis to `matrix`")}};
    }
    const auto [place, added] = places.try_emplace(labels, readings.size());
    (added ? readings.emplace_back() : readings[place->second]) = std::move(reading);
  }
  MetricSet set;
  if (std::ranges::none_of(readings, [](const auto& each) { return each.point.failure.empty(); })) {
    const LoadPoint& first = readings[0].point;
    set.problems.push_back("no load has a result; " + NameOf(first.labels) + " " + first.failure);
    return set;
  }
  if (!load.slo().empty()) AddSloFigures(load, readings, set);
  for (PointReading& reading : readings) {
    std::ranges::move(reading.set.metrics, std::back_inserter(set.metrics));
    for (std::string& note : reading.set.notes) {
      if (std::ranges::count(set.notes, note) == 0) set.notes.push_back(std::move(note));
    }
  }
  return set;
}

}  // namespace benchlane::metrics
