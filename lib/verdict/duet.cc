#include "lib/verdict/duet.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_format.h"
#include "lib/base/status.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/name_glob.h"
#include "lib/stats/summary.h"

namespace benchlane::verdict {
namespace {

// Of a side's time, for each kind of wait that a duet cannot weigh.
constexpr double kMostWaiting = 0.1;
// The sides are idle alike if they differ by less than both of these.
constexpr double kLeastIdleSeconds = 0.001;
constexpr double kLeastIdleShare = 0.002;
constexpr double kLeastStretchGap = 0.02;
// The start and the end of any threads leave about this much unsure.
constexpr double kLeastUnsure = 0.03;
// A longer step meets a pause more often. In a mean of rates that makes up to so much of a change.
constexpr double kMostExaggeration = 1.35;

constexpr char kUseWallTime[] = "judge --metric wall_time, or compare in pairs";

std::vector<double> SamplesOf(const Side& side, const std::string& metric) {
  std::vector<double> values;
  if (const v1::Result* result = side.Find(metric)) {
    for (const v1::Result::Sample& sample : result->samples()) values.push_back(sample.value());
  }
  return values;
}

double MedianOf(const Side& side, const std::string& metric) {
  const std::vector<double> values = SamplesOf(side, metric);
  return values.empty() ? 0 : stats::Summarise(values, v1::REDUCE_MEDIAN).value;
}

double ShareOf(const Side& side, const std::string& metric) {
  return MedianOf(side, metric) / MedianOf(side, "wall_time");
}

std::string WhyStepsMislead(const v1::CaseSpec& spec, const std::string& metric) {
  const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), metric);
  if (!spec.formats().empty()) {
    return absl::StrCat("a harness times ", metric,
                        " by its own rules, which a duet's pauses would ",
                        "mislead; compare in pairs");
  }
  if (rule == nullptr) return "";
  const std::set<v1::Reduce> linear = {v1::REDUCE_UNSPECIFIED, v1::REDUCE_MEAN, v1::REDUCE_SUM,
                                       v1::REDUCE_FIRST, v1::REDUCE_LAST};
  if (linear.contains(rule->reduce())) return "";
  return absl::StrCat("a duet's pauses fall into some steps of ", metric,
                      " and not others, which only a mean evens out; give it `reduce: mean`, ",
                      kUseWallTime);
}

// Whether the clock ran clearly longer for each second of one side's own time than of the other's.
bool AreStretchedUnlike(const Match& match) {
  const auto stretches = [](const Side& side) {
    std::vector<double> values = SamplesOf(side, kDuetElapsed);
    const std::vector<double> own = SamplesOf(side, "wall_time");
    for (size_t i = 0; i < std::min(values.size(), own.size()); ++i) values[i] /= own[i];
    return values;
  };
  const absl::StatusOr<stats::Comparison> found =
      stats::ComparePaired(stretches(match.baseline), stretches(match.side),
                           {.tolerance = kLeastStretchGap, .sequential = true, .ended = true});
  return found.ok() &&
         (found->verdict == v1::VERDICT_WORSE || found->verdict == v1::VERDICT_BETTER);
}

std::string WhySelfTimedMisleads(const Match& match, const std::string& metric) {
  if (std::string why = WhyStepsMislead(CaseOf(match).spec(), metric); !why.empty()) return why;
  const double first = MedianOf(match.baseline, kDuetIdle),
               second = MedianOf(match.side, kDuetIdle);
  const double whole = MedianOf(match.baseline, "wall_time");
  if (std::max(first, second) > kMostWaiting * whole ||
      std::abs(first - second) > std::max(kLeastIdleSeconds, kLeastIdleShare * whole)) {
    return absl::StrFormat(
        "a duet stretches work but not waits, and the sides are idle for %.0f ms and %.0f ms, so "
        "it cannot judge %s, which they time themselves; %s",
        1000 * first, 1000 * second, metric, kUseWallTime);
  }
  if (!AreStretchedUnlike(match)) return "";
  return absl::StrCat("the sides were held up unlike, so a duet cannot judge ", metric,
                      ", which they time themselves; ", kUseWallTime);
}

}  // namespace

bool IsSelfTimed(const std::string& metric, const std::string& unit) {
  return !metrics::IsSideMetric(metric) && metric != metrics::kCpuTime &&
         metrics::NatureOf(metric, unit) != metrics::Nature::kUntimed;
}

absl::Status CheckSuitsADuet(const v1::CaseSpec& spec) {
  const v1::Resources& resources = spec.resources();
  if (!(resources.vendor().empty() || resources.vendor() == "cpu") || resources.nodes() > 1) {
    return Invalid("a duet is for a CPU case on one node, since its sides would share a device's ",
                   "memory; compare in pairs");
  }
  std::set<std::string> workdirs;
  for (const v1::VariantSpec& variant : spec.variants()) {
    if (variant.workdir().empty() || workdirs.insert(variant.workdir()).second) continue;
    return Invalid("the sides of a duet run at once, and would write into one workdir; use a ",
                   "`source`, or give each variant a workdir of its own");
  }
  for (const std::string& metric : AskedMetrics(spec)) {
    const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), metric);
    if (rule == nullptr || !IsSelfTimed(metric, rule->unit())) continue;
    if (const std::string why = WhyStepsMislead(spec, metric); !why.empty()) return Invalid(why);
  }
  return absl::OkStatus();
}

std::string WhyDuetMisleads(const Match& match, const std::string& metric,
                            const std::string& unit) {
  const bool self_timed = IsSelfTimed(metric, unit);
  if (!match.paired) {
    return self_timed || metric == "wall_time" || metric == metrics::kCpuTime
               ? "the times of a duet hold only against its own other sides"
               : "";
  }
  if (!self_timed && metric != "wall_time") return "";
  const double blocked =
      std::min(ShareOf(match.baseline, kDuetBlocked), ShareOf(match.side, kDuetBlocked));
  if (blocked > kMostWaiting) {
    return absl::StrFormat(
        "both sides wait on a disk, a lock or sockets, as an event loop does, for %.0f%% of their "
        "time or more, and in a duet each could slow the other there; compare in pairs",
        100 * blocked);
  }
  if (std::max(ShareOf(match.baseline, kDuetOverlapped), ShareOf(match.side, kDuetOverlapped)) >
      kMostWaiting) {
    return "a thread sleeps or waits for I/O while others work, and a duet that shares their CPUs "
           "would hide that wait; compare in pairs";
  }
  return self_timed ? WhySelfTimedMisleads(match, metric) : "";
}

double UnsureShareOf(const Side& side) {
  const double share = ShareOf(side, kDuetUnsure);
  if (!(share > kLeastUnsure)) return 0;
  // The looks miss most hand-overs, so all that is sure is the time of its work end to end.
  return std::max(share, ShareOf(side, metrics::kCpuTime) + ShareOf(side, kDuetIdle) - 1);
}

stats::Interval AllowForDuet(const v1::VerdictRow& row, stats::Interval interval) {
  const double baseline = 1 + row.baseline().unsure(), side = 1 + row.side().unsure();
  if (!IsSelfTimed(row.metric(), row.unit()))
    return {interval.low / baseline, interval.high * side};
  // By the clock, either side may be the one that the lack of CPUs has flattered.
  interval = {interval.low / std::max(baseline, side), interval.high * std::max(baseline, side)};
  return {std::min(interval.low, std::pow(interval.low, 1 / kMostExaggeration)),
          std::max(interval.high, std::pow(interval.high, 1 / kMostExaggeration))};
}

}  // namespace benchlane::verdict
