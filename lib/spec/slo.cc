#include "lib/spec/slo.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/metrics/load/slo.h"
#include "lib/metrics/name_glob.h"
#include "lib/metrics/units.h"
#include "lib/spec/comparison.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

// Of the metrics that are better higher, the one that has such a name, or else the first.
std::string ThroughputOf(const v1::CaseSpec& spec) {
  std::string first;
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (rule.better() != v1::BETTER_HIGHER || rule.hidden() || metrics::IsGlobRule(rule)) continue;
    if (rule.name() == "output_throughput" || rule.name() == "throughput") return rule.name();
    if (first.empty()) first = rule.name();
  }
  return first;
}

absl::Status ReadLimit(const Node& node, const v1::CaseSpec& spec, Scope& scope,
                       v1::Load::Limit& limit) {
  const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), node.key);
  if (rule == nullptr || rule->better() == v1::BETTER_UNSPECIFIED ||
      metrics::IsBuiltInMetric(node.key)) {
    return node.where.Error("the SLO limits ", Quoted(node.key), ", which is no metric of the ",
                            R"(client with a "better"; add a preset, or declare it)");
  }
  ASSIGN_OR_RETURN(const std::string text, scope.Label(node));
  double bound = 0;
  if (!RE2::FullMatch(text, R"((\d+(?:\.\d+)?(?:[eE][-+]?\d+)?) *([^\d\s,.].*)?)", &bound,
                      limit.mutable_unit())) {
    return node.where.Error(Quoted(node.key), " is ", Quoted(text), "; give a limit such as 500ms");
  }
  limit.set_name(node.key);
  limit.set_bound(bound);
  limit.set_at_least(rule->better() == v1::BETTER_HIGHER);
  if (limit.unit().empty() && metrics::SecondsIn(rule->unit()) > 0) {
    return node.where.Error(Quoted(node.key), " is ", Quoted(text), ", which is ambiguous; write ",
                            text, "ms or ", text, "s");
  }
  if (rule->unit().empty() || metrics::BoundIn(limit, rule->unit())) return absl::OkStatus();
  return node.where.Error(Quoted(node.key), " is in ", rule->unit(), ", and ", Quoted(limit.unit()),
                          " cannot be converted to that");
}

// From the lowest level to the highest.
absl::Status SortLevels(const Where& where, v1::Load& load) {
  v1::Load::Axis& axis = *load.mutable_axes()->rbegin();
  std::map<double, std::string> sorted;
  for (const std::string& value : axis.values()) {
    const double level = metrics::LevelOf(load, {{axis.name(), value}});
    if (level > 0 && sorted.emplace(level, value).second) continue;
    return where.Error("the load rises with ", Quoted(axis.name()), ", so its values must be ",
                       "different numbers above 0, and one is ", Quoted(value));
  }
  axis.clear_values();
  for (const auto& [level, value] : sorted) axis.add_values(value);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadTargets(const Node& job, Scope& scope, v1::CaseSpec& spec) {
  if (const Node* node = job.Find("allow_failures");
      node != nullptr && node->text != "0" && node->text != "0%") {
    ASSIGN_OR_RETURN(const double share, ReadTolerance(*node, scope));
    spec.set_allow_failures(share);
  }
  v1::Load load = metrics::LoadOf(spec);
  load.set_throughput(ThroughputOf(spec));
  const Node* target = nullptr;
  if (const Node* node = job.Find("saturation")) {
    if (load.search()) return node->where.Error(R"(a search ends by itself; remove "saturation")");
    ASSIGN_OR_RETURN(const double share, ReadTolerance(*node, scope));
    load.set_saturation(share);
    target = node;
  }
  for (const Node& node : job.ChildrenOf("slo")) {
    RETURN_IF_ERROR(ReadLimit(node, spec, scope, *load.add_slo()));
    target = job.Find("slo");
  }
  if (load.search() && load.slo().empty())
    return job.Find("load")->where.Error(R"(a search has nothing to look for; add "slo")");
  if (target != nullptr) {
    if (load.axes().empty()) {
      return target->where.Error(Quoted(target->key), R"( needs a "load", such as )",
                                 "{concurrency: [1, 4, 16]}");
    }
    if (load.throughput().empty()) {
      return target->where.Error(Quoted(target->key), " needs a throughput; add a serving preset, ",
                                 "or a metric with `better: higher`");
    }
    RETURN_IF_ERROR(SortLevels(job.Find("load")->where, load));
  }
  if (load.axes().empty()) return absl::OkStatus();
  for (const v1::VariantSpec& variant : spec.variants()) {
    if (variant.command().load().SerializeAsString() != metrics::LoadOf(spec).SerializeAsString()) {
      return job.Find("load")->where.Error(
          R"("load" is shared by all variants, so it cannot use their parameters)");
    }
  }
  for (v1::VariantSpec& variant : *spec.mutable_variants()) {
    *variant.mutable_command()->mutable_load() = load;
    if (variant.has_profile()) *variant.mutable_profile()->mutable_load() = load;
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
