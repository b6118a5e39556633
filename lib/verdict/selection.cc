#include "lib/verdict/selection.h"

#include <algorithm>
#include <set>

#include "lib/metrics/cpu_time.h"
#include "lib/metrics/load/load.h"
#include "lib/metrics/name_glob.h"

namespace benchlane::verdict {
namespace {

bool CanBeJudged(const v1::MetricRule& rule) {
  return rule.better() != v1::BETTER_UNSPECIFIED && !rule.hidden();
}

// The given metrics that the rule of this name has read.
std::vector<std::string> MetricsOfRule(const v1::CaseSpec& spec, const std::string& rule_name,
                                       const GivenMetrics& given) {
  std::vector<std::string> names = MetricsNamedBy(spec, rule_name, given);
  std::erase_if(names, [&](const std::string& name) {
    if (name == rule_name) return false;
    const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), name);
    // What benchlane measured goes by no rule, and has a unit of its own.
    const bool may_be_measured = metrics::IsDeviceCost(name) || name == metrics::kCpuTime;
    return rule == nullptr || rule->name() != rule_name ||
           (may_be_measured && given.at(name).unit != rule->unit());
  });
  return names;
}

// Where no headline metric is given: the first of a preset's others that is. In a case that has no
// headline metrics, the first of all.
std::vector<std::string> StandIns(const v1::CaseSpec& spec, const GivenMetrics& given) {
  const bool has_headlines = std::ranges::any_of(spec.metrics(), &v1::MetricRule::headline);
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (!CanBeJudged(rule) || (has_headlines && rule.preset().empty())) continue;
    std::vector<std::string> names = MetricsOfRule(spec, rule.name(), given);
    if (!names.empty()) return names;
  }
  return {};
}

// Without any trace, a profile's figure is not one that the program lacks, but one that was lost.
bool IsLost(const std::string& asked, const GivenMetrics& given) {
  return metrics::IsProfileMetric(asked) && std::ranges::none_of(given, [](const auto& entry) {
           return metrics::IsProfileMetric(entry.first);
         });
}

std::vector<SelectedMetric> SelectAsked(const v1::CaseSpec& spec,
                                        const std::vector<std::string>& all_asked, bool by_default,
                                        const GivenMetrics& given) {
  std::vector<SelectedMetric> selected;
  std::set<std::string> seen;
  const auto add = [&](std::vector<std::string> names) {
    std::erase_if(names, [&](const std::string& name) { return seen.contains(name); });
    seen.insert(names.begin(), names.end());
    for (const std::string& name : names) selected.push_back({name, std::ssize(names)});
  };
  for (const std::string& asked : all_asked) {
    if (IsLost(asked, given)) {
      add({asked});
    } else {
      add(by_default ? MetricsOfRule(spec, asked, given) : MetricsNamedBy(spec, asked, given));
    }
  }
  if (selected.empty() && by_default) add(StandIns(spec, given));
  if (selected.empty()) add({all_asked.front()});
  return selected;
}

}  // namespace

std::vector<std::string> AskedMetrics(const v1::CaseSpec& spec) {
  std::vector<std::string> asked(spec.compare().metrics().begin(), spec.compare().metrics().end());
  if (!asked.empty()) return asked;
  const v1::Load& load = metrics::LoadOf(spec);
  if (!load.slo().empty()) asked.emplace_back(metrics::kSloThroughput);
  // Each start of a search meets other loads.
  if (load.search()) return asked;
  for (const v1::MetricRule& rule : spec.metrics()) {
    if (rule.headline() && CanBeJudged(rule)) asked.push_back(rule.name());
  }
  if (!asked.empty()) return asked;
  const auto first = std::ranges::find_if(spec.metrics(), CanBeJudged);
  return {first == spec.metrics().end() ? "wall_time" : first->name()};
}

bool JudgesWallTimeByDefault(const v1::CaseSpec& spec) {
  return spec.compare().metrics().empty() && std::ranges::none_of(spec.metrics(), CanBeJudged);
}

std::vector<std::string> MetricsNamedBy(const v1::CaseSpec& spec, const std::string& asked,
                                        const GivenMetrics& given) {
  if (given.contains(asked)) return {asked};
  if (!metrics::IsGlob(asked)) return {};
  std::vector<std::string> names;
  for (const auto& [name, metric] : given) {
    if (!metrics::MatchesGlob(asked, name)) continue;
    if (metric.better != v1::BETTER_UNSPECIFIED ||
        (!metrics::IsSideMetric(name) && metrics::RuleOf(spec.metrics(), name) == nullptr)) {
      names.push_back(name);
    }
  }
  return names;
}

std::vector<SelectedMetric> SelectMetrics(const v1::CaseSpec& spec, const GivenMetrics& given,
                                          const std::vector<std::string>& named) {
  std::vector<SelectedMetric> own =
      SelectAsked(spec, AskedMetrics(spec), spec.compare().metrics().empty(), given);
  if (named.empty()) return own;
  // However a metric is asked for, its interval is the one that the case itself gives it.
  std::vector<SelectedMetric> selected = SelectAsked(spec, named, /*by_default=*/false, given);
  for (SelectedMetric& metric : selected) {
    const auto same = std::ranges::find(own, metric.name, &SelectedMetric::name);
    if (same != own.end()) metric.sharers = same->sharers;
  }
  return selected;
}

std::vector<std::string> JudgedMetrics(const v1::CaseSpec& spec, const GivenMetrics& given) {
  std::vector<std::string> names;
  for (SelectedMetric& metric : SelectMetrics(spec, given)) names.push_back(std::move(metric.name));
  return names;
}

std::set<std::string> IncidentalMetrics(const v1::CaseSpec& spec, const GivenMetrics& given) {
  const std::vector<std::string> judged = JudgedMetrics(spec, given);
  std::set<std::string> incidental;
  for (const auto& entry : given) {
    const v1::MetricRule* rule = metrics::RuleOf(spec.metrics(), entry.first);
    if (rule == nullptr || std::ranges::count(judged, entry.first) != 0) continue;
    if (metrics::LoadOf(spec).search() || (!rule->preset().empty() && !metrics::HasPattern(*rule) &&
                                           !rule->headline() && !JudgesWallTimeByDefault(spec))) {
      incidental.insert(entry.first);
    }
  }
  return incidental;
}

}  // namespace benchlane::verdict
