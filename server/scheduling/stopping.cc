#include "server/scheduling/stopping.h"

#include <algorithm>

#include "lib/stats/compare.h"
#include "lib/stats/resolution.h"
#include "lib/verdict/judged_metrics.h"

namespace benchlane::server {
namespace {

const metrics::MetricValue* FindMetric(const FinishedRun& run, const std::string& name) {
  const auto found = std::ranges::find(run.metrics, name, &metrics::MetricValue::name);
  return found == run.metrics.end() ? nullptr : &*found;
}

bool IsBaselineMeasurement(const FinishedRun& run) {
  return run.slot.kind == v1::RUN_KIND_MEASURE && run.slot.variant == 0;
}

}  // namespace

bool HasEnoughRuns(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs) {
  if (!spec.has_auto_repeat()) return false;
  const int variants = spec.variants_size();
  const int done = static_cast<int>(runs.size());
  if (done % variants != 0 || done / variants - spec.warmup() < spec.auto_repeat().min())
    return false;

  // More runs would not make a disturbed result one to trust.
  if (!spec.record_interference() && std::ranges::any_of(runs, [](const FinishedRun& run) {
        return run.slot.kind == v1::RUN_KIND_MEASURE && !run.disturbances.empty();
      })) {
    return true;
  }

  const std::string metric = verdict::JudgedMetric(spec, [&](const std::string& name) {
    return std::ranges::any_of(runs, [&](const FinishedRun& run) {
      return IsBaselineMeasurement(run) && FindMetric(run, name) != nullptr;
    });
  });
  stats::Question question{.tolerance = spec.compare().tolerance(),
                           .alpha = stats::StoppingAlpha(spec),
                           .sequential = true};
  std::vector<std::vector<double>> values(variants);
  std::vector<double> ticks(variants);
  for (const FinishedRun& run : runs) {
    const metrics::MetricValue* value = FindMetric(run, metric);
    if (run.slot.kind != v1::RUN_KIND_MEASURE || value == nullptr) continue;
    values[run.slot.variant].push_back(value->value);
    ticks[run.slot.variant] = stats::FinerTick(ticks[run.slot.variant], value->tick);
    question.better = value->better;
  }
  const auto is_whole = [&](int variant) {
    return std::ssize(values[variant]) == done / variants - spec.warmup();
  };
  if (!is_whole(0)) return true;
  if (variants == 1) {
    return stats::IsKnownWithin(values[0], question.tolerance, ticks[0]).value_or(true);
  }
  for (int variant = 1; variant < variants; ++variant) {
    if (!is_whole(variant)) continue;
    question.tick = stats::FinerTick(ticks[0], ticks[variant]);
    const auto comparison = stats::ComparePaired(values[0], values[variant], question);
    if (comparison.ok() && comparison->verdict == stats::Verdict::kInconclusive) return false;
  }
  return true;
}

}  // namespace benchlane::server
