#include "lib/metrics/formats/gathering.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/base/text.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/load/failures.h"
#include "lib/metrics/name_glob.h"
#include "lib/stats/reduce.h"

namespace benchlane::metrics {

std::string PlaceOf(absl::string_view file) { return file.empty() ? "the log" : Quoted(file); }

void Gathering::Refuse(std::string problem) {
  if (results_.problems.empty()) results_.problems.push_back(std::move(problem));
}

void Gathering::AddValue(const v1::ResultFormat& format, const PlacedRow& row,
                         const RowContent::Value& value, Benchmark& benchmark) {
  // From the end, where the metric of a list of values is.
  auto own = std::find_if(
      benchmark.metrics.rbegin(), benchmark.metrics.rend(),
      [&](const auto& each) { return each.metric.name == value.metric && each.format == &format; });
  if (own == benchmark.metrics.rend()) {
    if (!IsMetricName(value.metric) || IsSideMetric(value.metric)) {
      return Refuse(absl::StrCat(PlaceOf(row.file), " gives ", Quoted(value.metric),
                                 R"(, which cannot name a metric; choose others with "fields")"));
    }
    if (++values_ > kMaxValuesPerRun || benchmark.metrics.size() == kMaxNamedMetrics) {
      return Refuse(absl::StrCat("the results have over ", kMaxValuesPerRun, " values, or over ",
                                 kMaxNamedMetrics, " for one benchmark; split the suite"));
    }
    const v1::MetricRule* rule = RuleOf(rules_, value.metric);
    if (rule != nullptr && rule->has_scale() && UnitOf(value.unit).known()) {
      return Refuse(absl::StrCat("metric ", Quoted(value.metric), " comes in ", value.unit,
                                 R"(, so it takes a "unit" to be converted to, and no "scale")"));
    }
    const std::string unit = value.unit_varies ? BaseOf(UnitOf(value.unit)).text : value.unit;
    benchmark.metrics.push_back(
        {{.name = value.metric,
          .place = PlaceOf(row.file),
          .unit = rule == nullptr || rule->unit().empty() ? unit : rule->unit(),
          .appended = format.repeats() == format.REPEATS_LAST},
         &format,
         !value.unit.empty()});
    own = benchmark.metrics.rbegin();
  }
  FileMetric& metric = own->metric;
  if (own->has_units == value.unit.empty()) {
    return Refuse(
        absl::StrCat(metric.place, " gives ", Quoted(metric.name),
                     R"( with a unit and without; give its field the "unit" of bare numbers)"));
  }
  const auto [known, added] = conversions_.try_emplace({value.unit, metric.unit}, Conversion());
  if (added && !value.unit.empty())
    known->second = ConversionBetween(UnitOf(value.unit), UnitOf(metric.unit));
  const std::optional<Conversion>& conversion = known->second;
  if (!conversion || conversion->inverts) {
    return Refuse(absl::StrCat(metric.place, " gives ", Quoted(metric.name), " in ",
                               Quoted(value.unit), ", which cannot be converted to ",
                               Quoted(metric.unit)));
  }
  if (metric.steps.empty()) metric.factor = conversion->factor;
  metric.steps.push_back(conversion->Apply(value.number));
}

void Gathering::Add(const v1::ResultFormat& format, std::vector<PlacedRow> rows) {
  const bool appends = format.repeats() == format.REPEATS_LAST;
  absl::flat_hash_map<absl::string_view, const PlacedRow*> last;
  for (size_t i = 0; appends && i < rows.size(); ++i) last[rows[i].content.name] = &rows[i];
  if (appends && last.size() < rows.size()) {
    results_.notes.push_back(
        absl::StrCat(PlaceOf(rows[0].file),
                     " has several results for the same settings, as after earlier runs; ",
                     "unless a metric has `reduce`, only the last counts"));
  }
  for (const PlacedRow& row : rows) {
    const auto [place, added] =
        places_.try_emplace({OwnerOf(format), row.content.name}, benchmarks_.size());
    if (added && benchmarks_.size() == kMaxBenchmarks) {
      return Refuse(absl::StrCat("the results have more benchmarks than the limit of ",
                                 kMaxBenchmarks, "; split the suite into cases"));
    }
    if (added) benchmarks_.push_back({row.content.name, &format});
    Benchmark& benchmark = benchmarks_[place->second];
    const bool is_last = appends && last[row.content.name] == &row;
    if (!benchmark.mishap && (!appends || is_last)) benchmark.mishap = row.content.mishap;
    if (benchmark.loss.empty() && (!appends || is_last)) benchmark.loss = row.content.loss;
    for (const RowContent::Value& value : row.content.values) {
      if (results_.problems.empty()) AddValue(format, row, value, benchmark);
    }
    if (!is_last) continue;
    // What only an earlier run gave is not this run's.
    std::erase_if(benchmark.metrics, [&](const auto& each) {
      return each.format == &format && std::ranges::count(row.content.values, each.metric.name,
                                                          &RowContent::Value::metric) == 0;
    });
  }
}

void Gathering::TakeValues(Benchmark& benchmark, const Labels& labels) {
  const auto level = [](const FileMetric& metric) {
    return stats::ReduceValues(metric.steps, metric.appended ? v1::REDUCE_LAST : v1::REDUCE_MEAN);
  };
  absl::flat_hash_map<std::string, size_t> taken;
  for (Entry& entry : benchmark.metrics) {
    const auto [place, added] = taken.try_emplace(entry.metric.name, results_.metrics.size());
    if (added) {
      entry.metric.labels = labels;
      results_.metrics.push_back(std::move(entry.metric));
      continue;
    }
    // A printed table has two decimals.
    const FileMetric& first = results_.metrics[place->second];
    if (std::abs(level(first) - level(entry.metric)) <= 0.00501 + 1e-3 * std::abs(level(first)))
      continue;
    Refuse(absl::StrCat(first.place, " and ", entry.metric.place, " give different values of ",
                        Quoted(first.name), R"(; return one, or choose with a format's "from")"));
  }
}

double Gathering::LastValueOf(const Benchmark& benchmark, absl::string_view metric) {
  for (const Entry& entry : benchmark.metrics) {
    if (entry.metric.name == metric) return entry.metric.steps.back();
  }
  return NAN;
}

void Gathering::Finish(double allow_failures) {
  if (!results_.problems.empty()) return;
  for (Benchmark& benchmark : benchmarks_) {
    const Labels labels = benchmark.name.empty() ? Labels() : Labels{{kBenchmark, benchmark.name}};
    if (!benchmark.mishap && !benchmark.loss.empty()) {
      const double failed = LastValueOf(benchmark, kFailedRequests);
      const std::string why =
          failed > 0
              ? WhyTooManyFailed(failed, LastValueOf(benchmark, kCompletedRequests), allow_failures)
              : benchmark.loss;
      if (!why.empty()) benchmark.mishap = MakeDoubt(v1::Doubt::KIND_FAILED, why);
    }
    if (!benchmark.mishap && benchmark.metrics.empty())
      benchmark.mishap = MakeDoubt(v1::Doubt::KIND_FAILED, "it has no value");
    if (benchmark.mishap) {
      const std::string& first = benchmark.format->fields(0).name();
      results_.mishaps.push_back(
          {labels, absl::StrReplaceAll(first, {{"*", "value"}}), *benchmark.mishap});
      continue;
    }
    TakeValues(benchmark, labels);
  }
}

}  // namespace benchlane::metrics
