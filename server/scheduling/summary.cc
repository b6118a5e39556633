#include "server/scheduling/summary.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/doubts.h"
#include "lib/metrics/kept_steps.h"
#include "lib/metrics/names.h"
#include "lib/metrics/step_units.h"
#include "lib/stats/summary.h"
#include "server/scheduling/contention.h"

namespace benchlane::server {
namespace {

// Sets what follows from the result's samples.
void SetFigures(const metrics::MetricValue& first, v1::Result& result) {
  std::vector<double> values;
  values.reserve(result.samples_size());
  for (const v1::Result::Sample& sample : result.samples()) values.push_back(sample.value());
  const stats::Summary summary = stats::Summarise(values, first.across, first.across_percentile);
  result.set_value(summary.value);
  result.set_n(result.samples_size());
  result.set_min(summary.min);
  result.set_max(summary.max);
  if (summary.stddev) result.set_stddev(*summary.stddev);
  if (first.across != v1::REDUCE_PERCENTILE) return;
  if (const auto doubt =
          metrics::DoubtOfPercentile(first.across_percentile, values.size(), "run")) {
    metrics::AddDoubt(*doubt, result);
  }
}

// Adds what reading found in each run. Of each kind of doubt the gravest speaks for all, and it
// reaches as far as they do on average.
void JoinReadings(const std::vector<const metrics::MetricValue*>& values, v1::Result& result) {
  std::map<v1::Doubt::Kind, std::vector<v1::Doubt>> by_kind;
  for (const metrics::MetricValue* value : values) {
    if (value->printed_unit.use() > result.printed_unit().use()) {
      *result.mutable_printed_unit() = value->printed_unit;
    }
    if (result.unit().empty()) result.set_unit(value->unit);
    if (value->skipped) result.set_skipped(std::max(result.skipped(), *value->skipped));
    for (const v1::Doubt& doubt : value->doubts) by_kind[doubt.kind()].push_back(doubt);
  }
  for (const auto& [kind, doubts] : by_kind) {
    std::string text = std::ranges::max(doubts, {}, &v1::Doubt::reach).text();
    if (doubts.size() < values.size()) {
      text = absl::StrCat("in ", doubts.size(), " of ", values.size(), " runs, ", text);
    }
    double reach = 0;
    for (const v1::Doubt& doubt : doubts)
      reach += doubt.reach() / static_cast<double>(values.size());
    // A mishap is the whole benchmark's.
    const bool of_metric = metrics::MishapAmong(doubts) == nullptr;
    metrics::AddDoubt(
        metrics::MakeDoubt(kind, of_metric ? result.metric() + ": " + text : text, reach), result);
  }
}

void MarkIfDisturbed(const v1::CaseSpec& spec, const std::vector<const FinishedRun*>& runs,
                     v1::Result& result) {
  const auto is_disturbed = [](const FinishedRun* run) { return !run->disturbances.empty(); };
  const int64_t count = std::ranges::count_if(runs, is_disturbed);
  if (count == 0) return;
  result.set_disturbed(!spec.record_interference());
  const std::string text = absl::StrCat(
      result.disturbed() ? "disturbed: " : "", count, " of ", Count(std::ssize(runs), "run"),
      " met interference", result.disturbed() ? " with no repeats left: " : ": ",
      (*std::ranges::find_if(runs, is_disturbed))->disturbances[0]);
  metrics::AddDoubt(
      metrics::MakeDoubt(v1::Doubt::KIND_INTERFERENCE, text, result.disturbed() ? INFINITY : 0),
      result);
}

std::vector<v1::Result> SummariseRuns(const v1::CaseSpec& spec,
                                      const std::vector<const FinishedRun*>& runs) {
  std::vector<v1::Result> results;
  std::vector<std::vector<const metrics::MetricValue*>> values;
  // The runs that gave each.
  std::vector<std::vector<const FinishedRun*>> givers;
  absl::flat_hash_map<std::pair<absl::string_view, metrics::Labels>, size_t> places;
  bool dirty = false;
  for (const FinishedRun* run : runs) {
    // A workdir can change under a case, and then no one commit describes its result.
    dirty |= run->source.dirty() || run->source.commit() != runs.back()->source.commit();
    for (const metrics::MetricValue& metric : run->metrics) {
      if (run->slot.kind == v1::RUN_KIND_PROFILE && !metrics::IsProfileMetric(metric.name))
        continue;
      const auto [place, added] = places.try_emplace({metric.name, metric.labels}, results.size());
      if (added) {
        v1::Result& result = results.emplace_back();
        result.set_metric(metric.name);
        metrics::AppendLabels(metric.labels, *result.mutable_labels());
        result.set_better(metric.better);
        values.emplace_back();
        givers.emplace_back();
      }
      givers[place->second].push_back(run);
      values[place->second].push_back(&metric);
      v1::Result::Sample& sample = *results[place->second].add_samples();
      sample.set_run_id(run->run_id);
      sample.set_repeat(run->slot.repeat);
      sample.set_value(metric.value);
      sample.set_tick(metric.tick);
      sample.set_waited(metrics::ShareWaited(run->doubts));
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    JoinReadings(values[i], results[i]);
    SetFigures(*values[i].front(), results[i]);
    MarkIfContended(givers[i], values[i].front()->across, results[i]);
    MarkIfDisturbed(spec, givers[i], results[i]);
    results[i].set_commit(runs.back()->source.commit());
    results[i].set_dirty(dirty);
  }
  return results;
}

}  // namespace

std::string WhyUnitsDiffer(const std::vector<FinishedRun>& runs, const FinishedRun& run) {
  if (run.slot.kind != v1::RUN_KIND_MEASURE) return "";
  const auto has_unit = [](const metrics::MetricValue& value) {
    return value.printed_unit.use() != v1::PrintedUnit::USE_UNSPECIFIED;
  };
  for (const metrics::MetricValue& value : run.metrics) {
    if (!has_unit(value)) continue;
    for (const FinishedRun& other : runs) {
      if (other.slot.kind != run.slot.kind || other.slot.variant != run.slot.variant) continue;
      const auto first = std::ranges::find(other.metrics, value.name, &metrics::MetricValue::name);
      if (first == other.metrics.end() || !has_unit(*first)) continue;
      auto clash = metrics::ClashOfUnits({first->unit, first->printed_unit},
                                         {value.unit, value.printed_unit});
      if (!clash && !MeanTheSame(metrics::UnitOf(first->unit), metrics::UnitOf(value.unit))) {
        clash.emplace("in " + Quoted(first->unit), "in " + Quoted(value.unit));
      }
      if (!clash) break;
      return absl::StrCat("metric ", Quoted(value.name), " is ", clash->first, " in run ",
                          other.run_id, " and ", clash->second, " in run ", run.run_id,
                          R"(; give it a "unit" and no "scale", or print one unit)");
    }
  }
  return "";
}

std::vector<v1::Result> SummariseCase(const v1::CaseSpec& spec,
                                      const std::vector<FinishedRun>& runs, v1::RunKind kind) {
  std::vector<v1::Result> results;
  for (int variant = 0; variant < spec.variants_size(); ++variant) {
    std::vector<const FinishedRun*> counted;
    for (const FinishedRun& run : runs) {
      if (run.slot.kind == kind && run.slot.variant == variant &&
          run.state == v1::STATE_SUCCEEDED) {
        counted.push_back(&run);
      }
    }
    for (v1::Result& result : SummariseRuns(spec, counted)) {
      result.set_variant(spec.variants(variant).name());
      *result.mutable_params() = spec.params();
      result.mutable_params()->MergeFrom(result.labels());
      results.push_back(std::move(result));
    }
  }
  return results;
}

}  // namespace benchlane::server
