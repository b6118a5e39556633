#include "lib/verdict/question.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/metrics/names.h"

namespace benchlane::verdict {
namespace {

bool CanBeJudged(const v1::MetricRule& rule) {
  return rule.better() != v1::BETTER_UNSPECIFIED && !rule.hidden();
}

}  // namespace

std::vector<std::string> JudgedMetrics(const v1::CaseSpec& spec,
                                       absl::FunctionRef<bool(const std::string&)> has) {
  const auto& named = spec.compare().metrics();
  if (!named.empty()) return {named.begin(), named.end()};
  std::string first;
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (!CanBeJudged(rule)) continue;
    if (has(rule.name())) return {rule.name()};
    if (first.empty()) first = rule.name();
  }
  return {first.empty() ? "wall_time" : first};
}

bool JudgesWallTimeByDefault(const v1::CaseSpec& spec) {
  return spec.compare().metrics().empty() && std::ranges::none_of(spec.metrics(), CanBeJudged);
}

bool HasNothingToJudge(const v1::CaseSpec& spec) {
  return spec.repeat() == 0 &&
         std::ranges::none_of(spec.compare().metrics(), metrics::IsProfileMetric);
}

double ToleranceOf(const v1::CaseSpec& spec, const std::string& metric) {
  const auto rule = std::ranges::find(spec.metrics(), metric, &v1::MetricRule::name);
  const bool has_own = rule != spec.metrics().end() && rule->has_tolerance();
  return has_own ? rule->tolerance() : spec.compare().tolerance();
}

v1::Gate GateOf(const v1::CaseSpec& spec) {
  if (spec.gated_comparisons() == 0) return v1::GATE_UNSPECIFIED;
  return spec.strict_gate() ? v1::GATE_STRICT : v1::GATE_WORSE;
}

int64_t CountComparisons(const v1::CaseSpec& spec) {
  return int64_t{spec.variants_size() - 1} * std::max(1, spec.compare().metrics_size());
}

absl::Status CheckGateHasAMetric(const v1::CaseSpec& spec) {
  if (!JudgesWallTimeByDefault(spec)) return absl::OkStatus();
  return Invalid(
      "--gate needs to know what to judge: give a metric `better`, or choose the whole process's "
      "time with `compare: {metric: wall_time}`, or with --metric wall_time to run or compare");
}

absl::Status CheckGate(const v1::CaseSpec& spec, v1::Gate gate) {
  if (gate == v1::GATE_UNSPECIFIED) return absl::OkStatus();
  if (spec.variants_size() < 2) {
    return Invalid("--gate needs a comparison: give the job `variants`, or use --against REF");
  }
  RETURN_IF_ERROR(CheckGateHasAMetric(spec));
  if (gate == v1::GATE_STRICT) return absl::OkStatus();
  for (const std::string& metric : JudgedMetrics(spec, [](const std::string&) { return true; })) {
    if (!metrics::IsProfileMetric(metric) && spec.repeat() < 2) {
      return Invalid(
          "--gate could never close on one pair of runs; raise `repeat`, or make it auto");
    }
    if (metrics::IsProfileMetric(metric) && spec.profile_repeat() == 1) {
      return Invalid(
          "--gate could never close on one pair of profile runs; raise the profile's `repeat`");
    }
  }
  return absl::OkStatus();
}

}  // namespace benchlane::verdict
