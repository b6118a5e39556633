#include "lib/verdict/judged_metrics.h"

#include <algorithm>

namespace benchlane::verdict {
namespace {

bool CanBeJudged(const v1::MetricRule& rule) {
  return rule.better() != v1::BETTER_UNSPECIFIED && !rule.hidden();
}

}  // namespace

bool JudgesWallTimeByDefault(const v1::CaseSpec& spec) {
  return spec.compare().metric().empty() &&
         std::none_of(spec.metrics().begin(), spec.metrics().end(), CanBeJudged);
}

absl::Status CheckGateHasAMetric(const v1::CaseSpec& spec) {
  if (!JudgesWallTimeByDefault(spec)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "--gate needs to know what to judge: give a metric `better`, or choose the whole process's "
      "time with `compare: {metric: wall_time}`, or with --metric wall_time to run or compare");
}

std::string JudgedMetric(const v1::CaseSpec& spec,
                         absl::FunctionRef<bool(const std::string&)> has) {
  if (!spec.compare().metric().empty()) return spec.compare().metric();
  std::string first;
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (!CanBeJudged(rule)) continue;
    if (has(rule.name())) return rule.name();
    if (first.empty()) first = rule.name();
  }
  return first.empty() ? "wall_time" : first;
}

}  // namespace benchlane::verdict
