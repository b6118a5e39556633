#include "lib/verdict/rows.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "lib/base/status.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/names.h"
#include "lib/stats/compare.h"
#include "lib/stats/margin.h"
#include "lib/stats/resolution.h"
#include "lib/stats/summary.h"
#include "lib/verdict/counts.h"
#include "lib/verdict/doubts.h"
#include "lib/verdict/duet.h"
#include "lib/verdict/no_verdict.h"
#include "lib/verdict/outlook.h"
#include "lib/verdict/question.h"

namespace benchlane::verdict {
namespace {

// A row that is yet to be judged.
struct RowPlan {
  const Match* match;
  std::string metric;
  metrics::Labels labels;
  // How many metrics divide one comparison's share of the error rate, and how many benchmarks this
  // metric's.
  int64_t sharers;
  int64_t benchmarks;
};

void TakeValues(const v1::Result* result, v1::VerdictRow::Values& values, v1::VerdictRow& row) {
  if (result == nullptr) return;
  for (const v1::Result::Sample& sample : result->samples()) {
    values.add_samples(sample.value());
    row.set_tick(stats::FinerTick(row.tick(), sample.tick()));
  }
  if (result->has_stddev()) values.set_stddev(result->stddev());
  *values.mutable_doubts() = result->doubts();
  row.set_unit(result->unit());
  row.set_better(result->better());
}

// The error rate that the case itself allows one row. Neither the metrics of a glob nor the labels
// of a metric are known when it is submitted, so their rows divide one share. A suite's do so
// without a gate too, or its first line would often count a benchmark that did not move.
double AlphaOfCase(const v1::CaseSpec& spec, const RowPlan& plan) {
  return stats::kAlpha /
         static_cast<double>(std::max<int64_t>(1, spec.gated_comparisons() * plan.sharers) *
                             plan.benchmarks);
}

void SetStopping(const RowPlan& plan, stats::Question& question) {
  // The count of profile runs is always fixed beforehand.
  if (metrics::IsProfileMetric(plan.metric)) return;
  for (const Side* side : {&plan.match->baseline, &plan.match->side}) {
    const v1::CaseSpec& spec = side->item->spec();
    question.sequential |= spec.has_auto_repeat();
    question.latest_start = std::min({question.latest_start, static_cast<size_t>(spec.repeat()),
                                      stats::FirstBoundedCount(AlphaOfCase(spec, plan))});
  }
}

void SetComparison(const stats::Comparison& found, const stats::Question& question,
                   v1::VerdictRow& row) {
  row.mutable_baseline()->set_mean(found.baseline);
  row.mutable_side()->set_mean(found.variant);
  row.set_ratio(found.ratio);
  WeighDoubts(found, question, row);
}

// Returns false, with the row as it was, unless its sides are counts that can be taken as they are.
bool JudgeCounts(const RowPlan& plan, const stats::Question& question, v1::VerdictRow& row) {
  for (const Side* side : {&plan.match->baseline, &plan.match->side}) {
    if (!IsCount(side->item->spec(), *side->Find(plan.metric, plan.labels))) return false;
  }
  const auto &baseline = row.baseline().samples(), &side = row.side().samples();
  const std::optional<stats::Comparison> found =
      CompareCounts({baseline.begin(), baseline.end()}, {side.begin(), side.end()}, question);
  if (!found) return false;
  SetComparison(*found, question, row);
  row.set_exact(row.has_low());
  // What may move a measurement by a share has not moved these.
  row.set_doubted(row.disturbed());
  if (found->interval && !row.disturbed()) {
    row.set_low(found->interval->low);
    row.set_high(found->interval->high);
    row.set_verdict(found->verdict);
  }
  row.clear_tick();
  row.mutable_baseline()->clear_at_fault();
  row.mutable_side()->clear_at_fault();
  if (row.has_low()) row.set_most_slowdown(MostSlowdown(row, {row.low(), row.high()}));
  return true;
}

// On a busy machine most of a wall time's noise is the wait for CPUs, which was measured.
void TakeOffWaits(const RowPlan& plan, v1::VerdictRow& row) {
  if (plan.metric != "wall_time" || !plan.match->paired ||
      metrics::ContentionReach(row.baseline().doubts()) == 0 ||
      metrics::ContentionReach(row.side().doubts()) == 0) {
    return;
  }
  row.set_less_waits(true);
  for (const auto& [side, values] : {std::pair(&plan.match->baseline, row.mutable_baseline()),
                                     std::pair(&plan.match->side, row.mutable_side())}) {
    std::vector<double> times;
    for (const v1::Result::Sample& sample : side->Find(plan.metric)->samples())
      times.push_back(sample.value() / (1 + sample.waited()));
    values->mutable_samples()->Assign(times.begin(), times.end());
    values->set_stddev(stats::Summarise(times, v1::REDUCE_MEAN).stddev.value_or(0));
  }
  constexpr double kLeastParallel = 1.1;
  const v1::Result* cpu_time = plan.match->baseline.Find(metrics::kCpuTime);
  const auto& times = row.baseline().samples();
  row.set_parallel(cpu_time == nullptr ||
                   cpu_time->value() >
                       kLeastParallel * stats::GeometricMean({times.begin(), times.end()}));
}

absl::Status CompareSamples(const stats::Question& question, v1::VerdictRow& row) {
  const auto compare = row.pairing().paired() ? stats::ComparePaired : stats::CompareUnpaired;
  const auto &baseline = row.baseline().samples(), &side = row.side().samples();
  absl::StatusOr<stats::Comparison> found =
      compare({baseline.begin(), baseline.end()}, {side.begin(), side.end()}, question);
  if (!found.ok()) {
    const bool has_zero = std::ranges::count(baseline, 0) + std::ranges::count(side, 0) > 0;
    return Invalid(
        found.status().message(),
        has_zero ? "; only a count that has no unit may be 0, and then in all of a side's runs"
                 : "");
  }
  if (found->interval && row.duet()) {
    found->interval = AllowForDuet(row, *found->interval);
    found->verdict = stats::VerdictOf(*found->interval, question);
  }
  SetComparison(*found, question, row);
  return absl::OkStatus();
}

absl::Status JudgeMeasurements(const RowPlan& plan, stats::Question question, v1::VerdictRow& row) {
  if (row.duet()) {
    const std::string why = WhyDuetMisleads(*plan.match, plan.metric, row.unit());
    if (!why.empty()) return Invalid(why);
    if (plan.metric == "wall_time" || IsSelfTimed(plan.metric, row.unit())) {
      row.mutable_baseline()->set_unsure(UnsureShareOf(plan.match->baseline));
      row.mutable_side()->set_unsure(UnsureShareOf(plan.match->side));
    }
  }
  SetStopping(plan, question);
  TakeOffWaits(plan, row);
  // A slowdown gets through only if its own row is wrong, so assurance shares no error rate.
  stats::Question alone = question;
  alone.alpha = stats::kAlpha;
  RETURN_IF_ERROR(CompareSamples(alone, row));
  if (row.has_low()) row.set_most_slowdown(MostSlowdown(row, {row.low(), row.high()}));
  if (question.alpha == alone.alpha) return absl::OkStatus();
  row.clear_low();
  row.clear_high();
  return CompareSamples(question, row);
}

v1::VerdictRow JudgeRow(const RowPlan& plan, const Overrides& overrides, size_t row_count) {
  const Match& match = *plan.match;
  const v1::CaseSpec& spec = CaseOf(match).spec();
  stats::Question question{
      .tolerance = overrides.tolerance.value_or(ToleranceOf(spec, plan.metric)),
      .alpha = match.paired ? AlphaOfCase(spec, plan)
                            : stats::kAlpha / static_cast<double>(
                                                  overrides.gated ? row_count : plan.benchmarks),
      .ended = !overrides.running};
  v1::VerdictRow row;
  *row.mutable_pairing() = DescribeMatch(match, plan.labels);
  row.set_metric(plan.metric);
  row.set_by_default(overrides.metrics.empty() && JudgesWallTimeByDefault(spec));
  row.set_tolerance(question.tolerance);
  row.set_assure(AssureOf(spec, question.tolerance));
  row.set_confidence(1 - question.alpha);
  for (const Side* side : {&match.baseline, &match.side})
    row.set_duet(row.duet() || (side->item != nullptr && IsDuet(side->item->spec())));
  TakeValues(match.baseline.Find(plan.metric, plan.labels), *row.mutable_baseline(), row);
  TakeValues(match.side.Find(plan.metric, plan.labels), *row.mutable_side(), row);
  if (const std::optional<NoVerdict> none = WhyNoRatio(match, plan.labels, row)) {
    row.set_verdict(none->verdict);
    row.set_reason(none->reason);
    return row;
  }
  question.better = row.better();
  question.tick = row.tick();
  if (!JudgeCounts(plan, question, row)) {
    if (const absl::Status judged = JudgeMeasurements(plan, question, row); !judged.ok()) {
      row.set_verdict(v1::VERDICT_FAILED);
      row.set_reason(std::string(judged.message()));
      return row;
    }
  }
  row.set_assured(row.has_most_slowdown() && row.most_slowdown() <= row.assure());
  const bool gated = overrides.gated || (match.paired && GateOf(spec) != v1::GATE_UNSPECIFIED);
  if (!overrides.running) AddOutlook(match, gated, row);
  return row;
}

}  // namespace

std::vector<v1::VerdictRow> JudgeMatches(const std::vector<Match>& matches,
                                         const Overrides& overrides) {
  std::vector<RowPlan> plans;
  const GivenMetrics given_anywhere = MetricsOfMatches(matches);
  for (const Match& match : matches) {
    const GivenMetrics own = MetricsOfMatches({&match, 1});
    // A case without results has the rows that the others have, so that no mean leaves it out.
    bool mishaps_listed = false;
    for (const SelectedMetric& metric : SelectMetrics(
             CaseOf(match).spec(), own.empty() ? given_anywhere : own, overrides.metrics)) {
      const bool with_mishaps =
          metric.name != metrics::kSloThroughput && !std::exchange(mishaps_listed, true);
      const std::vector<metrics::Labels> all = LabelsOfMatch(match, metric.name, with_mishaps);
      for (const metrics::Labels& labels : all)
        plans.push_back({&match, metric.name, labels, metric.sharers, std::ssize(all)});
    }
  }
  std::vector<v1::VerdictRow> rows;
  rows.reserve(plans.size());
  for (const RowPlan& plan : plans) rows.push_back(JudgeRow(plan, overrides, plans.size()));
  return rows;
}

bool ShowsAChange(const v1::VerdictRow& row) {
  return row.has_low() && row.verdict() != v1::VERDICT_SAME && (row.low() > 1 || row.high() < 1);
}

}  // namespace benchlane::verdict
