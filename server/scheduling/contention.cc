#include "server/scheduling/contention.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "lib/base/text.h"
#include "lib/metrics/contention.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/doubts.h"
#include "lib/stats/compare.h"
#include "lib/stats/summary.h"

namespace benchlane::server {
namespace {

// A process waits about this long for its first turn even on a machine that is nearly idle.
constexpr double kLeastWaitSeconds = 0.005;
// One that hardly works, but sleeps, waits about this long in all to start, wake and end.
constexpr double kSleepersWaitSeconds = 0.03;
constexpr double kSleepersShare = 0.05;
// Below this, a run's CPU time is that of starting up and says nothing of what it timed.
constexpr double kLeastWorkSeconds = 0.05;
// A wait is no CPU time, which suffers only from colder caches and shared cores.
constexpr double kMostReachOnCpuTime = 0.5;
// Values stand still if they vary by less than this share of what the waits do.
constexpr double kStillShare = 0.1;

double SecondsOf(const FinishedRun& run, const std::string& metric) {
  // From the end, where the figures of the whole process follow those of a suite's benchmarks.
  for (auto each = run.metrics.rbegin(); each != run.metrics.rend() && each->labels.empty();
       ++each) {
    if (each->name == metric) return each->unit == "s" ? each->value : 0;
  }
  return 0;
}

double StretchOf(const FinishedRun& run) { return metrics::ShareWaited(run.doubts); }

double ReachOn(const std::string& metric, const FinishedRun& run) {
  const double reach = metrics::ContentionReach(run.doubts);
  if (metric == "wall_time") return reach;
  if (metric == metrics::kCpuTime) return std::min(reach, kMostReachOnCpuTime);
  // What the command times may be just the part in which it works, and all waits fall there.
  const double work = SecondsOf(run, metrics::kCpuTime);
  const double unhindered = SecondsOf(run, "wall_time") / (1 + StretchOf(run));
  return work >= kLeastWorkSeconds && work < unhindered ? reach * unhindered / work : reach;
}

// `factors` are the most that contention may have done to each run.
bool CanBeMoved(const v1::Result& result, const std::vector<double>& factors) {
  if (result.metric() == "wall_time") return true;
  const metrics::Nature nature = metrics::NatureOf(result.metric(), result.unit());
  if (nature == metrics::Nature::kUntimed) return false;
  // No clock gives the same reading again and again.
  if (nature == metrics::Nature::kUnknown && result.n() > 1 && result.min() == result.max())
    return false;
  // Values that stood still while the waits came and went do not follow them, as a device's own
  // clock does not. Beside a steady neighbour the values are steady too, and only the estimates of
  // the waits vary, so some run must have been spared most of them.
  const auto [least, most] = std::ranges::minmax(factors);
  return result.n() < 3 || !(result.min() > 0) || least > std::cbrt(most) ||
         kStillShare * std::log(most / least) <= std::log(result.max() / result.min());
}

}  // namespace

std::optional<v1::Doubt> ContentionOfTask(const disk::TaskEnd& end) {
  const double wall = static_cast<double>(end.wall_ns()) / 1e9;
  const double waited = std::min(end.contention().waited_seconds(), 0.99 * wall);
  const double reach = metrics::kReachOfAWait * waited / (wall - waited);
  const bool slept = static_cast<double>(end.cpu_ns()) / 1e9 < kSleepersShare * (wall - waited);
  if (!(waited >= (slept ? kSleepersWaitSeconds : kLeastWaitSeconds) &&
        reach >= metrics::kLeastContentionReach))
    return std::nullopt;
  return metrics::MakeDoubt(
      v1::Doubt::KIND_CONTENTION,
      absl::StrFormat("it lost %.0f%% of its time waiting for CPUs that others had",
                      100 * waited / wall),
      reach);
}

void MarkIfContended(const std::vector<const FinishedRun*>& runs, v1::Reduce across,
                     v1::Result& result) {
  const int64_t met =
      std::ranges::count_if(runs, [](const FinishedRun* run) { return StretchOf(*run) > 0; });
  if (met == 0) return;
  std::vector<double> factors;
  double lost = 0;
  for (const FinishedRun* run : runs) {
    factors.push_back(1 + ReachOn(result.metric(), *run));
    lost += StretchOf(*run) / (1 + StretchOf(*run));
  }
  if (!CanBeMoved(result, factors)) return;
  // A verdict goes by the geometric mean, and a trend by the joined value.
  const bool wants_slowest =
      across == (result.better() == v1::BETTER_HIGHER ? v1::REDUCE_MIN : v1::REDUCE_MAX);
  const double joined =
      stats::Summarise(factors, wants_slowest ? v1::REDUCE_MAX : v1::REDUCE_MEDIAN).value;
  const double reach = std::max(stats::GeometricMean(factors), joined) - 1;
  if (reach < metrics::kLeastContentionReach) return;
  const std::string text =
      absl::StrFormat("%d of %s lost %.0f%% of %s time waiting for CPUs that others had", met,
                      Count(std::ssize(runs), "run"), 100 * lost / static_cast<double>(met),
                      met == 1 ? "its" : "their");
  metrics::AddDoubt(metrics::MakeDoubt(v1::Doubt::KIND_CONTENTION, text, reach), result);
}

}  // namespace benchlane::server
