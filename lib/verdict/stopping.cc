#include "lib/verdict/stopping.h"

#include <algorithm>

#include "lib/stats/forecast.h"
#include "lib/stats/margin.h"
#include "lib/stats/resolution.h"
#include "lib/verdict/counts.h"
#include "lib/verdict/outlook.h"
#include "lib/verdict/question.h"
#include "lib/verdict/rows.h"

namespace benchlane::verdict {
namespace {

bool CouldBecomeKnown(const v1::CaseSpec& spec, const v1::Result& result, int blocks_left) {
  std::vector<double> values;
  double tick = 0;
  for (const v1::Result::Sample& sample : result.samples()) {
    values.push_back(sample.value());
    tick = stats::FinerTick(tick, sample.tick());
  }
  const double tolerance = ToleranceOf(spec, result.metric());
  if ((IsCount(spec, result) && CompareCounts(values, values, {})) ||
      stats::IsKnownWithin(values, tolerance, tick).value_or(true)) {
    return false;
  }
  const auto is_narrow = [&](const stats::Interval& interval) {
    return interval.high / interval.low <= (1 + tolerance) * (1 + tolerance);
  };
  const bool ties = std::ranges::min(values) == std::ranges::max(values);
  return values.size() < (ties ? stats::kTiesToTrust : stats::FirstBoundedCount(stats::kAlpha))
             ? blocks_left > 0
             : stats::IsWithinReach(stats::EstimateOfLevel(values, tick),
                                    values.size() + blocks_left, stats::kAlpha, is_narrow);
}

bool CouldLearnMore(const Side& side, int blocks_left) {
  for (const std::string& metric : side.JudgedMetrics()) {
    if (!side.results.contains(metric)) continue;
    for (const auto& [labels, result] : side.results.at(metric)) {
      if (result->n() == side.CountWholeRuns() &&
          CouldBecomeKnown(side.item->spec(), *result, blocks_left)) {
        return true;
      }
    }
  }
  return false;
}

bool CouldBeSettled(const v1::VerdictRow& row, bool gated, int blocks_left) {
  if (!row.has_ratio() || row.disturbed() || row.exact()) return false;
  const double alpha = 1 - row.confidence();
  const auto pairs = static_cast<size_t>(row.side().samples_size());
  if (!row.has_low()) return blocks_left > 0 || pairs < stats::FirstBoundedCount(alpha);
  const bool seeks_verdict = row.verdict() == v1::VERDICT_INCONCLUSIVE;
  const bool seeks_assurance = gated && LacksAssurance(row);
  if (!seeks_verdict && !seeks_assurance) return false;
  const stats::Estimate estimate = EstimateOf(row);
  const auto decides = [&](const stats::Interval& interval) { return WouldDecide(row, interval); };
  const auto assures = [&](const stats::Interval& interval) { return WouldAssure(row, interval); };
  return (seeks_verdict && stats::IsWithinReach(estimate, pairs + blocks_left, alpha, decides)) ||
         (seeks_assurance &&
          stats::IsWithinReach(estimate, pairs + blocks_left, stats::kAlpha, assures));
}

v1::Interim InterimOf(const v1::VerdictRow& row) {
  v1::Interim interim;
  const std::string benchmark = metrics::NameOf(metrics::LabelsOf(row.pairing().labels()));
  interim.set_metric(row.metric() + (benchmark.empty() ? "" : " of " + benchmark));
  interim.set_variant(row.pairing().side().variant());
  interim.set_pairs(row.side().samples_size());
  interim.set_ratio(row.ratio());
  interim.set_low(row.low());
  interim.set_high(row.high());
  return interim;
}

}  // namespace

Standing WeighStanding(const v1::CaseSpec& spec, const std::vector<v1::Result>& results,
                       int blocks_left) {
  Standing standing{.has_enough = true};
  // More runs would not make a disturbed result one to trust.
  if (std::ranges::any_of(results, &v1::Result::disturbed)) return standing;
  v1::Case item;
  item.set_state(v1::STATE_SUCCEEDED);
  *item.mutable_spec() = spec;
  const std::vector<Side> sides = SidesOf(item, results);
  if (sides.size() == 1) return {.has_enough = !CouldLearnMore(sides[0], blocks_left)};
  double widest = 0;
  for (const v1::VerdictRow& row : JudgeMatches(MatchSides(sides), {.running = true})) {
    if (!CouldBeSettled(row, GateOf(spec) != v1::GATE_UNSPECIFIED, blocks_left)) continue;
    standing.has_enough = false;
    standing.undecided.insert(metrics::BenchmarkOf(metrics::LabelsOf(row.pairing().labels())));
    if (!row.has_low() || row.high() / row.low() <= widest) continue;
    widest = row.high() / row.low();
    standing.interim = InterimOf(row);
  }
  return standing;
}

}  // namespace benchlane::verdict
