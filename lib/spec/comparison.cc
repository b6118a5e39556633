#include "lib/spec/comparison.h"

#include <cmath>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/names.h"

namespace benchlane::spec {
namespace {

constexpr double kDefaultTolerance = 0.02;

// What can be judged without being declared, besides a profile's times.
constexpr const char* kMeasuredCosts[] = {"wall_time", "peak_rss", "cpu_time", "energy",
                                          "device_memory"};

absl::StatusOr<double> ReadParityBound(const Node& parity, absl::string_view key, Scope& scope) {
  const Node* field = parity.Find(key);
  if (field == nullptr) return 0.0;
  ASSIGN_OR_RETURN(const std::string text, scope.Text(*field));
  double value = 0;
  if (absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 0) return value;
  return field->where.Error(Quoted(key), " is ", Quoted(text),
                            "; give a number of 0 or more, such as 1e-5");
}

// The rule of a declared metric that `field` names, if its values are reported.
absl::StatusOr<v1::MetricRule> ReadReportedRule(const Node& field, const DeclaredMetric& metric,
                                                Scope& scope) {
  ASSIGN_OR_RETURN(v1::MetricRule rule, ReadRule(metric, scope));
  if (!rule.hidden()) return rule;
  return field.where.Error(Quoted(rule.name()), " is hidden, so no run reports it; add metrics: {",
                           rule.name(), ": {hidden: false}}");
}

// Refuses a glob that can match nothing with a direction, whatever the runs give.
absl::Status CheckComparedGlob(const Node& field, const std::string& text,
                               const std::vector<DeclaredMetric>& metrics, bool profiled) {
  const auto matches = [&](const std::string& name) { return metrics::MatchesGlob(text, name); };
  // Only the runs can tell whether two globs have a metric in common.
  const auto may_match = [&](const DeclaredMetric& metric) {
    return metric.node.Find("better") != nullptr &&
           (matches(metric.node.key) || metrics::HasWildcard(metric.node.key));
  };
  if (absl::c_any_of(metrics, may_match) || absl::c_any_of(kMeasuredCosts, matches) ||
      (profiled && absl::c_any_of(metrics::kProfileTimes, matches))) {
    return absl::OkStatus();
  }
  return field.where.Error(Quoted(text), " matches no metric that says which way is better. ",
                           "For keys of metrics.json, add metrics: {", Quoted(text),
                           ": {better: higher}}, or lower");
}

absl::StatusOr<std::string> ReadComparedMetric(const Node& field,
                                               const std::vector<DeclaredMetric>& metrics,
                                               bool profiled, Scope& scope) {
  ASSIGN_OR_RETURN(std::string name, scope.Label(field));
  if (metrics::IsBuiltInMetric(name)) return name;
  const std::string fix = absl::StrCat("metrics: {", name, ": {better: higher}}, or lower");
  const DeclaredMetric* metric = FindMetric(metrics, name);
  if (metric == nullptr && (metrics::IsDeviceCost(name) || name == metrics::kCpuTime)) return name;
  if (metric == nullptr && metrics::IsGlob(name)) {
    RETURN_IF_ERROR(CheckComparedGlob(field, name, metrics, profiled));
    return name;
  }
  if (metric == nullptr) metric = FindGlobOf(metrics, name);
  if (metric == nullptr) {
    if (absl::c_linear_search(metrics::kProfileTimes, name)) {
      if (profiled) return name;
      return field.where.Error(Quoted(name), R"( comes from a trace; give the job a "profile")");
    }
    std::vector<std::string> known = MetricNames(metrics);
    known.insert(known.end(), std::begin(metrics::kProfileTimes), std::end(metrics::kProfileTimes));
    known.insert(known.end(), std::begin(kMeasuredCosts), std::end(kMeasuredCosts));
    const std::string closest = DidYouMean(name, known);
    return field.where.Error("unknown metric ", Quoted(name), closest,
                             closest.empty() ? "; declare it with " : " If not, declare it with ",
                             fix);
  }
  ASSIGN_OR_RETURN(const v1::MetricRule rule, ReadReportedRule(field, *metric, scope));
  if (rule.better() != v1::BETTER_UNSPECIFIED || metrics::SuitsMeasuredCpuTime(rule)) return name;
  return field.where.Error(Quoted(name), " does not say which way is better; add ", fix);
}

absl::StatusOr<std::string> ReadParityMetric(const Node& field,
                                             const std::vector<DeclaredMetric>& metrics,
                                             Scope& scope) {
  ASSIGN_OR_RETURN(std::string name, scope.Text(field));
  if (!metrics::IsMetricName(name) || metrics::IsBuiltInMetric(name)) {
    return field.where.Error("parity cannot follow ", Quoted(name),
                             "; name a metric that the command computes, such as its loss");
  }
  if (const DeclaredMetric* metric = FindMetric(metrics, name)) {
    RETURN_IF_ERROR(ReadReportedRule(field, *metric, scope).status());
    return name;
  }
  // An undeclared metric may come from metrics.json, but a typo would show only after every run.
  const std::string closest = DidYouMean(name, MetricNames(metrics));
  if (closest.empty() || FindGlobOf(metrics, name) != nullptr) return name;
  return field.where.Error("unknown metric ", Quoted(name), closest,
                           " If it comes from metrics.json, add metrics: {", name, ": {}}");
}

}  // namespace

std::optional<double> ParseTolerance(absl::string_view text) {
  const double whole = absl::ConsumeSuffix(&text, "%") ? 100 : 1;
  double amount = 0;
  if (!absl::SimpleAtod(text, &amount)) return std::nullopt;
  const double share = amount / whole;
  return share > 0 && share < 1 ? std::optional(share) : std::nullopt;
}

absl::StatusOr<double> ReadTolerance(const Node& field, Scope& scope) {
  ASSIGN_OR_RETURN(const std::string text, scope.Text(field));
  if (const std::optional<double> share = ParseTolerance(text)) return *share;
  if (double value = 0; absl::SimpleAtod(text, &value) && std::isfinite(value) && value >= 1) {
    return field.where.Error(Quoted(field.key), " is ", Quoted(text),
                             ", which is ambiguous; write ", value, "% or ", value / 100);
  }
  return field.where.Error(Quoted(field.key), " is ", Quoted(text),
                           "; give a share above 0 and below 100%, such as 2% or 0.02");
}

absl::StatusOr<v1::CompareRule> ReadCompare(const Node& job,
                                            const std::vector<DeclaredMetric>& metrics,
                                            Scope& scope) {
  v1::CompareRule rule;
  rule.set_tolerance(kDefaultTolerance);
  const Node* compare = job.Find("compare");
  if (compare == nullptr) return rule;
  RETURN_IF_ERROR(ExpectKeys(*compare, {"metric", "tolerance", "assure", "method"}));
  if (const Node* metric = compare->Find("metric")) {
    RETURN_IF_ERROR(ExpectScalars(*metric));
    if (metric->items().empty()) return metric->where.Error(R"("metric" names no metric)");
    for (const Node& item : metric->items()) {
      std::string name = item.text;
      if (!(name == metrics::kTimeToReady && job.Find("service") != nullptr) &&
          !(name == metrics::kSloThroughput && job.Find("slo") != nullptr)) {
        ASSIGN_OR_RETURN(name,
                         ReadComparedMetric(item, metrics, job.Find("profile") != nullptr, scope));
      }
      if (!absl::c_linear_search(rule.metrics(), name)) rule.add_metrics(std::move(name));
    }
  }
  if (const Node* field = compare->Find("tolerance")) {
    ASSIGN_OR_RETURN(const double tolerance, ReadTolerance(*field, scope));
    rule.set_tolerance(tolerance);
  }
  if (const Node* field = compare->Find("assure")) {
    ASSIGN_OR_RETURN(const double assure, ReadTolerance(*field, scope));
    rule.set_assure(assure);
  }
  if (const Node* field = compare->Find("method")) {
    ASSIGN_OR_RETURN(const size_t choice, scope.Choice(*field, field->key, {"pairs", "duet"}));
    rule.set_duet(choice == 1);
  }
  return rule;
}

absl::StatusOr<v1::ParityRule> ReadParity(const Node& parity,
                                          const std::vector<DeclaredMetric>& metrics,
                                          Scope& scope) {
  RETURN_IF_ERROR(ExpectKeys(parity, {"metric", "rtol", "atol"}));
  if (!scope.params().has_variants()) {
    return parity.where.Error(
        R"("parity" has nothing to compare; add "variants", or run with --against REF)");
  }
  const Node* metric = parity.Find("metric");
  if (metric == nullptr) {
    return parity.where.Error(R"("parity" names no metric; write it like {metric: loss})");
  }
  v1::ParityRule rule;
  ASSIGN_OR_RETURN(*rule.mutable_metric(), ReadParityMetric(*metric, metrics, scope));
  ASSIGN_OR_RETURN(const double rtol, ReadParityBound(parity, "rtol", scope));
  ASSIGN_OR_RETURN(const double atol, ReadParityBound(parity, "atol", scope));
  rule.set_rtol(rtol);
  rule.set_atol(atol);
  return rule;
}

}  // namespace benchlane::spec
