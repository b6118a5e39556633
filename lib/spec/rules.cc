#include "lib/spec/rules.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/name_glob.h"
#include "lib/spec/lane.h"
#include "lib/spec/layers.h"
#include "lib/spec/limits.h"
#include "lib/spec/presets.h"
#include "lib/spec/rule_fields.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

constexpr auto kMetricKeys = std::to_array<absl::string_view>(
    {"after",     "regex",    "skip",      "reduce",    "per_device", "across",
     "scale",     "minus",    "min_count", "max_count", "from",       "across_files",
     "optional",  "unit",     "better",    "hidden",    "hint",       "node",
     "tolerance", "headline", "decimal",   "ignore",    "counter",    "per"});

absl::Status CheckPattern(const Node& pattern) {
  RETURN_IF_ERROR(ExpectScalar(pattern));
  if (pattern.text.empty() || pattern.text.size() > kMaxPatternBytes ||
      absl::c_any_of(pattern.text, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; })) {
    return pattern.where.Error(Quoted(pattern.key), " is ", Quoted(pattern.text),
                               "; give one line of 1 to ", kMaxPatternBytes,
                               " bytes, in single quotes if it holds a backslash");
  }
  if (pattern.key == "after") return absl::OkStatus();
  const RE2 regex(pattern.text, RE2::Quiet);
  if (!regex.ok()) {
    return pattern.where.Error("bad regex (", Printable(Shorten(regex.error(), 120)),
                               "); use RE2's syntax, which has no lookaround or backreferences");
  }
  const auto& named = regex.NamedCapturingGroups();
  if (pattern.key == "regex" &&
      std::cmp_equal(regex.NumberOfCapturingGroups(), named.count("metric"))) {
    return pattern.where.Error(R"(the regex has no group; put the number in one: 'loss: (\S+)')");
  }
  return absl::OkStatus();
}

absl::Status CheckMetric(const Node& metric) {
  if (!metrics::IsMetricName(metric.key)) {
    return metric.where.Error(Quoted(metric.key), " cannot name a metric; use 1 to ",
                              metrics::kMaxMetricNameBytes, " bytes of printable text");
  }
  RETURN_IF_ERROR(ExpectKeys(metric, kMetricKeys));
  for (const Node& field : metric.children()) {
    if (metrics::IsBuiltInMetric(metric.key) && field.key != "better" && field.key != "across" &&
        field.key != "tolerance") {
      return field.where.Error(
          "benchlane measures ", Quoted(metric.key), " itself, so it takes ",
          R"(only "better", "across" and "tolerance"; give your metric another name)");
    }
  }
  const Node* after = metric.Find("after");
  const Node* regex = metric.Find("regex");
  if (after != nullptr && regex != nullptr) {
    return regex->where.Error(Quoted(metric.key), R"( has both "after" and "regex"; keep one)");
  }
  const Node* counter = metric.Find("counter");
  if (counter != nullptr && (after != nullptr || regex != nullptr)) {
    return counter->where.Error(Quoted(metric.key),
                                R"( has both "counter" and a pattern; keep one)");
  }
  if (const Node* per = metric.Find("per"); per != nullptr && counter == nullptr) {
    return per->where.Error(R"("per" has nothing to divide; add "counter")");
  }
  if (const Node* files = metric.Find("across_files"); files && metric.Find("from") == nullptr) {
    return files->where.Error(R"("across_files" has no files to join; add "from")");
  }
  if (after == nullptr && regex == nullptr) {
    for (const char* key : {"from", "ignore", "decimal"}) {
      if (const Node* field = metric.Find(key)) {
        return field->where.Error(Quoted(key),
                                  R"( has nothing to look for; add "after" or "regex")");
      }
    }
    return absl::OkStatus();
  }
  if (const Node* ignore = metric.Find("ignore")) RETURN_IF_ERROR(CheckPattern(*ignore));
  if (regex != nullptr && metrics::NamesMetrics(regex->text) &&
      absl::c_count(metric.key, '*') != 1) {
    return regex->where.Error(R"(the group "metric" stands for one * in the metric's name, and )",
                              Quoted(metric.key), " has none or several");
  }
  return CheckPattern(after != nullptr ? *after : *regex);
}

// Follows the chain of `minus` that starts at `metric`.
absl::Status CheckMinus(const DeclaredMetric& metric, const std::vector<DeclaredMetric>& metrics) {
  const Node* minus = metric.node.Find("minus");
  for (size_t length = 0; minus != nullptr; ++length) {
    RETURN_IF_ERROR(ExpectScalar(*minus));
    if (metrics::IsBuiltInMetric(minus->text)) {
      return minus->where.Error(Quoted(minus->text), " cannot be subtracted; name a metric that ",
                                "the command prints");
    }
    const DeclaredMetric* other = FindMetric(metrics, minus->text);
    if (other == nullptr) {
      return minus->where.Error("unknown metric ", Quoted(minus->text),
                                Suggest(minus->text, MetricNames(metrics)));
    }
    if (other == &metric || length == metrics.size()) {
      return minus->where.Error(R"("minus" makes a cycle through )", Quoted(minus->text),
                                "; remove one");
    }
    minus = other->node.Find("minus");
  }
  return absl::OkStatus();
}

// Where two presets have a metric of one name, the first counts.
absl::Status AddPresets(const Node& presets, std::vector<DeclaredMetric>& metrics) {
  RETURN_IF_ERROR(ExpectScalars(presets));
  std::vector<absl::string_view> seen;
  for (const Node& name : presets.items()) {
    if (absl::c_linear_search(seen, name.text)) continue;
    seen.emplace_back(name.text);
    ASSIGN_OR_RETURN(const Node preset, LoadPreset(name));
    for (const Node& node : preset.ChildrenOf("metrics")) {
      const auto same =
          absl::c_find_if(metrics, [&](const auto& m) { return m.node.key == node.key; });
      if (same == metrics.end()) {
        metrics.push_back({node, name.text});
      } else if (same->preset.empty()) {
        *same = {OverlayMetric(node, same->node), name.text, /*listed=*/true};
      }
    }
  }
  return absl::OkStatus();
}

bool IsReadByPattern(const DeclaredMetric& metric) {
  return metric.node.Find("after") != nullptr || metric.node.Find("regex") != nullptr;
}

// An entry for one key of a result file changes only the keys that it gives of its glob's.
void InheritFromGlobs(std::vector<DeclaredMetric>& metrics) {
  for (DeclaredMetric& metric : metrics) {
    if (IsReadByPattern(metric)) continue;
    const DeclaredMetric* glob = FindGlobOf(metrics, metric.node.key);
    if (glob != nullptr && glob != &metric) metric.node = OverlayMetric(glob->node, metric.node);
  }
}

}  // namespace

const DeclaredMetric* FindGlobOf(const std::vector<DeclaredMetric>& metrics,
                                 const std::string& name) {
  if (metrics::IsBuiltInMetric(name) || metrics::IsProfileMetric(name)) return nullptr;
  const auto found = absl::c_find_if(metrics, [&](const DeclaredMetric& metric) {
    return metrics::HasWildcard(metric.node.key) && !IsReadByPattern(metric) &&
           metrics::MatchesGlob(metric.node.key, name);
  });
  return found == metrics.end() ? nullptr : &*found;
}

const DeclaredMetric* FindMetric(const std::vector<DeclaredMetric>& metrics,
                                 absl::string_view name) {
  const auto found = absl::c_find_if(metrics, [&](const auto& m) { return m.node.key == name; });
  return found == metrics.end() ? nullptr : &*found;
}

std::vector<std::string> MetricNames(const std::vector<DeclaredMetric>& metrics) {
  std::vector<std::string> names;
  names.reserve(metrics.size());
  for (const DeclaredMetric& metric : metrics) names.push_back(metric.node.key);
  return names;
}

absl::StatusOr<std::vector<DeclaredMetric>> DeclareMetrics(const Node& job) {
  std::vector<DeclaredMetric> metrics;
  for (const Node& node : job.ChildrenOf("metrics"))
    metrics.push_back({.node = node, .listed = true});
  if (const Node* presets = job.Find("presets")) RETURN_IF_ERROR(AddPresets(*presets, metrics));
  if (metrics.size() > kMaxMetrics) {
    return metrics.front().node.where.Error("more metrics than the limit of ", kMaxMetrics,
                                            "; write the rest to metrics.json");
  }
  for (const DeclaredMetric& metric : metrics) RETURN_IF_ERROR(CheckMetric(metric.node));
  InheritFromGlobs(metrics);
  for (const DeclaredMetric& metric : metrics) RETURN_IF_ERROR(CheckMinus(metric, metrics));
  return metrics;
}

absl::StatusOr<v1::MetricRule> ReadRule(const DeclaredMetric& metric, Scope& scope) {
  v1::MetricRule rule;
  rule.set_name(metric.node.key);
  rule.set_preset(metric.preset);
  for (const Node& field : metric.node.children()) {
    RETURN_IF_ERROR(ReadRuleField(field, scope, rule));
  }
  const bool has_direction = rule.better() != v1::BETTER_UNSPECIFIED;
  const Node* headline = metric.node.Find("headline");
  if (headline == nullptr) {
    rule.set_headline(metric.listed && has_direction);
  } else if (rule.headline() && !has_direction) {
    return headline->where.Error(Quoted(rule.name()), " does not say which way is better; add ",
                                 R"("better: higher" or "better: lower")");
  }
  return rule;
}

absl::Status CheckMetricNodes(const std::vector<DeclaredMetric>& metrics,
                              const v1::CaseSpec& spec) {
  const int nodes = NodeCount(spec.resources());
  for (int i = 0; i < spec.metrics_size(); ++i) {
    const v1::MetricRule& rule = spec.metrics(i);
    const Where& where = metrics[i].node.where;
    if (rule.node() >= nodes) {
      return where.Error(Quoted(rule.name()), " is read on node ", rule.node(), ", and a case has ",
                         Count(nodes, "node"), R"(; ranks count from 0, or write "node: last")");
    }
    if (rule.minus().empty()) continue;
    const v1::MetricRule& other = spec.metrics(FindMetric(metrics, rule.minus()) - metrics.data());
    if (NodeOf(rule, nodes) != NodeOf(other, nodes)) {
      return where.Error(Quoted(rule.name()), " subtracts ", Quoted(other.name()),
                         R"(, which is read on another node; give both the same "node")");
    }
  }
  return absl::OkStatus();
}

}  // namespace benchlane::spec
