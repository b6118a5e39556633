#include "lib/spec/new_metrics.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/cpu_time.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/names.h"
#include "lib/spec/comparison.h"
#include "lib/spec/formats.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/rules.h"

namespace benchlane::spec {
namespace {

// Null unless the case declares and reports it.
const v1::MetricRule* ReportedRule(const v1::CaseSpec& spec, const std::string& name) {
  const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), name);
  return rule == nullptr || rule->hidden() ? nullptr : rule;
}

bool CanStillBeCompared(const v1::CaseSpec& spec, const std::string& name) {
  if (metrics::IsBuiltInMetric(name) || metrics::IsProfileMetric(name)) return true;
  const v1::MetricRule* rule = ReportedRule(spec, name);
  if (rule == nullptr)
    return metrics::IsDeviceCost(name) || name == metrics::kCpuTime || metrics::IsGlob(name) ||
           name == metrics::kTimeToReady || name == metrics::kSloThroughput;
  return rule->better() != v1::BETTER_UNSPECIFIED || metrics::SuitsMeasuredCpuTime(*rule);
}

using Rules = google::protobuf::RepeatedPtrField<v1::MetricRule>;

// A tolerance belongs to the job's question, and not to how its logs are read.
void KeepTolerances(const Rules& earlier, Rules& rules) {
  for (v1::MetricRule& rule : rules) {
    const v1::MetricRule* old = metrics::RuleOf(earlier, rule.name());
    if (old != nullptr && old->has_tolerance()) {
      rule.set_tolerance(old->tolerance());
    } else if (old != nullptr || metrics::IsBuiltInMetric(rule.name())) {
      rule.clear_tolerance();
    }
  }
  for (const v1::MetricRule& old : earlier) {
    if (old.has_tolerance() &&
        (metrics::IsBuiltInMetric(old.name()) || metrics::SuitsMeasuredCpuTime(old)) &&
        std::ranges::count(rules, old.name(), &v1::MetricRule::name) == 0) {
      *rules.Add() = old;
    }
  }
}

// A gate's error rate was divided among the metrics that it had then, so no more can join it.
void KeepHeadlinesOfGate(const Rules& earlier, Rules& rules) {
  const auto count = [](const Rules& all) {
    return std::ranges::count_if(all, &v1::MetricRule::headline);
  };
  if (count(rules) <= count(earlier)) return;
  for (v1::MetricRule& rule : rules) {
    const auto old = std::ranges::find(earlier, rule.name(), &v1::MetricRule::name);
    rule.set_headline(old != earlier.end() && old->headline());
  }
}

absl::Status ReplaceCaseMetrics(const Node& job, const std::vector<DeclaredMetric>& metrics,
                                v1::CaseSpec& spec) {
  ParamTable params;
  ParamValues values;
  const auto add = [&](const std::string& name, const std::string& value) {
    if (params.Find(name) >= 0) return absl::OkStatus();
    values.push_back(&value);
    return params.Add({.key = name, .where = job.where}, ParamTable::Param::Kind::kConstant);
  };
  for (const v1::Param& param : spec.params()) RETURN_IF_ERROR(add(param.name(), param.value()));
  for (const Node& constant : job.ChildrenOf("params")) {
    RETURN_IF_ERROR(ExpectScalar(constant));
    RETURN_IF_ERROR(add(constant.key, constant.text));
  }
  Scope scope(params, values);

  const std::string& followed = spec.parity().metric();
  const bool had_followed = ReportedRule(spec, followed) != nullptr;
  Rules earlier;
  earlier.Swap(spec.mutable_metrics());
  for (const DeclaredMetric& metric : metrics) {
    ASSIGN_OR_RETURN(*spec.add_metrics(), ReadRule(metric, scope));
  }
  RETURN_IF_ERROR(CheckMetricNodes(metrics, spec));
  KeepTolerances(earlier, *spec.mutable_metrics());
  if (spec.gated_comparisons() > 0) KeepHeadlinesOfGate(earlier, *spec.mutable_metrics());
  if (had_followed && ReportedRule(spec, followed) == nullptr) {
    return job.where.Error("the job's parity follows ", Quoted(followed),
                           ", which this file does not report; add it to \"metrics\"");
  }
  if (!std::ranges::all_of(spec.compare().metrics(), [&](const std::string& name) {
        return CanStillBeCompared(spec, name);
      })) {
    ASSIGN_OR_RETURN(const v1::CompareRule compare, ReadCompare(job, metrics, scope));
    *spec.mutable_compare()->mutable_metrics() = compare.metrics();
  }
  if (spec.ByteSizeLong() <= kMaxCaseBytes) return absl::OkStatus();
  return job.where.Error("a case expands to more than the limit of ", FormatBytes(kMaxCaseBytes),
                         "; use fewer or shorter patterns");
}

}  // namespace

absl::Status ReplaceMetrics(const v1::JobDefinition& definition, std::vector<v1::CaseSpec>& cases) {
  ASSIGN_OR_RETURN(const MergedJob job, MergeFiles(definition));
  ASSIGN_OR_RETURN(const std::vector<DeclaredMetric> metrics, DeclareMetrics(job.root));
  // A file that lacks them all is more likely the wrong one than a wish to drop every metric.
  if (job.root.Find("metrics") == nullptr && job.root.Find("presets") == nullptr &&
      job.root.Find("formats") == nullptr) {
    return job.root.where.Error(
        R"(there is nothing to read the logs with; add "metrics" or "presets")");
  }
  ASSIGN_OR_RETURN(const std::vector<v1::ResultFormat> formats, ReadFormats(job.root));
  for (v1::CaseSpec& spec : cases) {
    spec.mutable_formats()->Assign(formats.begin(), formats.end());
    RETURN_IF_ERROR(ReplaceCaseMetrics(job.root, metrics, spec));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
