#include "lib/verdict/outlook.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/names.h"
#include "lib/stats/forecast.h"
#include "lib/stats/margin.h"
#include "lib/verdict/doubts.h"
#include "lib/verdict/duet.h"

namespace benchlane::verdict {
namespace {

using Outlook = v1::Outlook;
using Row = v1::VerdictRow;

constexpr size_t kMostPairs = 10'000;
constexpr int kLeastPairsForDrift = 8;

// Whether neighbouring runs of the baseline are much more alike than any two.
bool HasDrifted(const Row& row) {
  const auto& samples = row.baseline().samples();
  double spread = 0, steps = 0;
  for (int i = 0; i < samples.size(); ++i) {
    spread += std::pow(std::log(samples[i] / row.baseline().mean()), 2);
    if (i > 0) steps += std::pow(std::log(samples[i] / samples[i - 1]), 2);
  }
  return samples.size() >= kLeastPairsForDrift && steps < spread;
}

// What a duet's unsure times add to the interval's radius.
double UnsureOf(const Row& row) {
  return (std::log1p(row.baseline().unsure()) + std::log1p(row.side().unsure())) / 2;
}

Outlook::Cause CauseOf(const Row& row) {
  if (row.disturbed()) return Outlook::CAUSE_DOUBT;
  if (!row.has_low()) return Outlook::CAUSE_FEW_RUNS;
  const bool contended = !row.duet() && (metrics::ContentionReach(row.baseline().doubts()) > 0 ||
                                         metrics::ContentionReach(row.side().doubts()) > 0);
  if (row.doubted()) return contended ? Outlook::CAUSE_CONTENTION : Outlook::CAUSE_DOUBT;
  const double radius = std::log(row.high() / row.low()) / 2;
  if (row.exact() || radius <= row.tolerance()) return Outlook::CAUSE_NEAR_EDGE;
  if (UnsureOf(row) > radius / 3) return Outlook::CAUSE_THREADS;
  if (EstimateOf(row).slack > radius / 3) return Outlook::CAUSE_COARSE_TIMER;
  if (contended) return Outlook::CAUSE_CONTENTION;
  return HasDrifted(row) ? Outlook::CAUSE_DRIFT : Outlook::CAUSE_NOISE;
}

std::string DescribeCause(const Row& row) {
  switch (row.outlook().cause()) {
    case Outlook::CAUSE_FEW_RUNS:
      return "there are too few runs";
    case Outlook::CAUSE_CONTENTION:
      return "the runs waited for CPUs that others had";
    case Outlook::CAUSE_DRIFT:
      return "the machine's speed drifted between the runs";
    case Outlook::CAUSE_COARSE_TIMER:
      return "the timer or its printed digits are too coarse";
    case Outlook::CAUSE_NEAR_EDGE:
      return "the ratio lies near the edge of what is allowed";
    case Outlook::CAUSE_THREADS:
      return "its threads wait for one another, which hid how far they work side by side";
    case Outlook::CAUSE_DOUBT:
      return ChiefDoubt(row);
    default:
      return "the runs vary too much";
  }
}

std::string DescribeRemedy(const Row& row) {
  const Outlook& outlook = row.outlook();
  if (outlook.cause() == Outlook::CAUSE_DOUBT) return "run it again without that cause";
  if (!row.pairing().paired()) return "runs in pairs, as variants or with --against, tell more";
  const absl::Duration time = absl::Ceil(absl::Milliseconds(outlook.more_ms()), absl::Seconds(1));
  if (outlook.has_more_pairs()) {
    return absl::StrCat(
        "about ", Count(outlook.more_pairs(), "more pair"), " (", FormatSpan(time), ") ",
        outlook.cause() == Outlook::CAUSE_FEW_RUNS ? "would give an interval" : "would settle it",
        outlook.try_duet() ? ", and a duet (--duet) likely fewer" : "");
  }
  if (outlook.cause() == Outlook::CAUSE_COARSE_TIMER) {
    return "time a longer stretch of work, or print more digits";
  }
  if (outlook.cause() == Outlook::CAUSE_THREADS)
    return "compare in pairs, where it has its CPUs to itself";
  if (outlook.try_duet()) return "a duet (--duet) would meet less of that";
  return outlook.cause() == Outlook::CAUSE_NEAR_EDGE
             ? "more pairs are unlikely to settle it, so decide by the interval"
             : "more pairs are unlikely to settle it; quieten the machine, or widen the tolerance";
}

// The case's own pace, unless that includes builds or profile runs.
double MsOfABlock(const Match& match) {
  const v1::Case& item = CaseOf(match);
  const v1::CaseSpec& spec = item.spec();
  if (item.runs_done() > 0 && spec.variants(0).prepare().empty() && spec.profile_repeat() == 0) {
    return static_cast<double>(item.finished_at_ms() - item.started_at_ms()) *
           spec.variants_size() / item.runs_done();
  }
  const v1::Result* wall = match.baseline.Find("wall_time");
  return wall == nullptr ? 0 : 1000 * wall->value() * spec.variants_size();
}

std::optional<size_t> CountToSettle(const Row& row, bool needs_assurance) {
  const double alpha = 1 - row.confidence();
  const auto pairs = static_cast<size_t>(row.side().samples_size());
  if (!row.has_low()) return std::max(stats::FirstBoundedCount(alpha), pairs + 1);
  if (row.exact() || row.doubted()) return std::nullopt;
  const stats::Estimate estimate = EstimateOf(row);
  const bool looks_worse = (estimate.mean > 0) == (row.better() == v1::BETTER_LOWER) &&
                           WouldDecide(row, {row.ratio(), row.ratio()}) &&
                           std::abs(row.ratio() - 1) > row.tolerance();
  const std::optional<size_t> decided =
      stats::CountToReach(estimate, kMostPairs, alpha,
                          [&](const auto& interval) { return WouldDecide(row, interval); });
  if (!needs_assurance) return decided;
  const std::optional<size_t> assured =
      stats::CountToReach(estimate, kMostPairs, stats::kAlpha,
                          [&](const auto& interval) { return WouldAssure(row, interval); });
  return looks_worse && decided && (!assured || *decided < *assured) ? decided : assured;
}

bool MayTryDuet(const Match& match, const Row& row) {
  const Outlook::Cause cause = row.outlook().cause();
  const v1::Case& item = CaseOf(match);
  return !row.duet() && !item.devices().empty() && item.devices(0).vendor() == "cpu" &&
         (cause == Outlook::CAUSE_CONTENTION || cause == Outlook::CAUSE_DRIFT ||
          cause == Outlook::CAUSE_NOISE) &&
         CheckSuitsADuet(item.spec()).ok();
}

}  // namespace

stats::Estimate EstimateOf(const Row& row) {
  const auto &baseline = row.baseline().samples(), &side = row.side().samples();
  const auto compare = row.pairing().paired() ? stats::ComparePaired : stats::CompareUnpaired;
  stats::Estimate estimate =
      compare({baseline.begin(), baseline.end()}, {side.begin(), side.end()}, {.tick = row.tick()})
          .value_or(stats::Comparison())
          .estimate;
  estimate.slack += UnsureOf(row);
  return estimate;
}

bool WouldDecide(const Row& row, const stats::Interval& interval) {
  return stats::VerdictOf(interval, {row.better(), row.tolerance()}) != v1::VERDICT_INCONCLUSIVE;
}

bool WouldAssure(const Row& row, const stats::Interval& interval) {
  return MostSlowdown(row, interval) <= row.assure();
}

bool LacksAssurance(const Row& row) {
  return row.has_ratio() && !row.assured() && row.verdict() != v1::VERDICT_WORSE;
}

void AddOutlook(const Match& match, bool gated, Row& row) {
  const bool needs_assurance = gated && LacksAssurance(row);
  if (row.verdict() != v1::VERDICT_INCONCLUSIVE && !needs_assurance) return;
  Outlook& outlook = *row.mutable_outlook();
  outlook.set_cause(CauseOf(row));
  if (match.paired && !row.disturbed() && !metrics::IsProfileMetric(row.metric())) {
    if (const std::optional<size_t> count = CountToSettle(row, needs_assurance)) {
      outlook.set_more_pairs(static_cast<int64_t>(*count) - row.side().samples_size());
      outlook.set_more_ms(std::max<int64_t>(
          std::llround(MsOfABlock(match) * static_cast<double>(outlook.more_pairs())), 1));
    }
    outlook.set_try_duet(MayTryDuet(match, row));
  }
  outlook.set_text(absl::StrCat(DescribeCause(row), "; ", DescribeRemedy(row)));
}

}  // namespace benchlane::verdict
