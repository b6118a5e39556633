#include "lib/verdict/pairing.h"

#include <algorithm>
#include <climits>
#include <set>

#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::verdict {
namespace {

using ParamMap = std::map<std::string, std::string>;

ParamMap MapOf(const v1::Case& item) {
  ParamMap params;
  for (const v1::Param& param : item.params()) params[param.name()] = param.value();
  return params;
}

// The values that the cases have of a parameter: in the matrix's order, then in the cases'.
std::vector<std::string> ValuesInOrder(const JobData& data, const std::string& name) {
  std::multimap<int, std::string> ordered;
  std::set<std::string> seen;
  for (const v1::Case& item : data.cases()) {
    const auto param = std::ranges::find(item.params(), name, &v1::Param::name);
    if (param == item.params().end() || !seen.insert(param->value()).second) continue;
    const auto index = static_cast<int>(param - item.params().begin());
    const bool listed = index < item.spec().positions_size() && item.spec().positions(index) >= 0;
    ordered.emplace(listed ? item.spec().positions(index) : INT_MAX, param->value());
  }
  std::vector<std::string> values;
  values.reserve(ordered.size());
  for (const auto& [position, value] : ordered) values.push_back(value);
  return values;
}

bool AnyHasBothSides(const std::vector<Match>& matches) {
  return std::ranges::any_of(matches,
                             [](const Match& m) { return m.baseline.item && m.side.item; });
}

}  // namespace

const v1::Case& CaseOf(const Match& match) {
  return match.side.item != nullptr ? *match.side.item : *match.baseline.item;
}

const v1::Side& ListedSide(const v1::Pairing& pairing) {
  return pairing.side().job_id() != 0 ? pairing.side() : pairing.baseline();
}

bool HaveSameSides(const v1::Pairing& a, const v1::Pairing& b) {
  const auto key = [](const v1::Side& side) {
    return std::tuple(side.name(), side.job_id(), side.case_number(), side.variant());
  };
  return key(a.baseline()) == key(b.baseline()) && key(a.side()) == key(b.side());
}

v1::Side DescribeSide(const Side& side, const std::string& name) {
  v1::Side described;
  described.set_name(name);
  described.set_variant(side.variant);
  if (side.item == nullptr) return described;
  described.set_job_id(side.item->job_id());
  described.set_case_number(side.item->number());
  described.set_state(side.item->state());
  described.set_reason(side.item->reason());
  described.set_profiled(side.item->spec().profile_repeat() > 0);
  return described;
}

v1::Pairing DescribeMatch(const Match& match, const metrics::Labels& labels) {
  v1::Pairing pairing;
  *pairing.mutable_params() = CaseOf(match).params();
  metrics::AppendLabels(labels, *pairing.mutable_params());
  metrics::AppendLabels(labels, *pairing.mutable_labels());
  *pairing.mutable_baseline() = DescribeSide(match.baseline, match.baseline_name);
  *pairing.mutable_side() = DescribeSide(match.side, match.side_name);
  pairing.set_paired(match.paired);
  return pairing;
}

GivenMetrics MetricsOfMatches(absl::Span<const Match> matches) {
  GivenMetrics given;
  for (const Match& match : matches) {
    match.baseline.AddGivenMetrics(given);
    match.side.AddGivenMetrics(given);
  }
  return given;
}

std::vector<metrics::Labels> LabelsOfMatch(const Match& match, const std::string& metric,
                                           bool with_mishaps) {
  std::vector<metrics::Labels> all;
  for (const Side* side : {&match.baseline, &match.side}) {
    const auto own = side->results.find(metric);
    if (own == side->results.end()) continue;
    // A case's results lie in one array, so their addresses are in order.
    std::map<const v1::Result*, const metrics::Labels*> in_order;
    for (const auto& [labels, result] : own->second) {
      if (side == &match.baseline || match.baseline.Find(metric, labels) == nullptr)
        in_order[result] = &labels;
    }
    for (const auto& [result, labels] : in_order) all.push_back(*labels);
  }
  const auto is_listed = [&](const metrics::Labels& labels) {
    return match.baseline.Find(metric, labels) != nullptr ||
           match.side.Find(metric, labels) != nullptr;
  };
  std::set<metrics::Labels> unmeasured;
  for (const Side* side : {&match.baseline, &match.side}) {
    for (const auto& [labels, mishap] : side->mishaps) {
      if (with_mishaps && !is_listed(labels)) unmeasured.insert(labels);
    }
  }
  all.insert(all.end(), unmeasured.begin(), unmeasured.end());
  const auto& named = CaseOf(match).spec().compare().benchmarks();
  if (const std::set<std::string> only(named.begin(), named.end()); !only.empty())
    std::erase_if(all,
                  [&](const auto& labels) { return !only.contains(metrics::BenchmarkOf(labels)); });
  if (all.empty()) all.emplace_back();
  return all;
}

std::vector<Match> MatchSides(const std::vector<Side>& sides) {
  std::vector<Match> matches;
  for (size_t i = 1; i < sides.size(); ++i) {
    matches.push_back({sides[0], sides[i], sides[0].variant, sides[i].variant, /*paired=*/true});
  }
  return matches;
}

absl::StatusOr<std::vector<Match>> MatchVariants(const JobData& data) {
  if (data.job().variants() < 2) {
    return Invalid("job ", data.job().id(),
                   " has no variants; name a second job, or one of its axes with --across");
  }
  std::vector<Match> matches;
  for (const v1::Case& item : data.cases()) {
    std::ranges::move(MatchSides(data.SidesOf(item)), std::back_inserter(matches));
  }
  return matches;
}

absl::StatusOr<std::vector<Match>> MatchAcross(const JobData& data, const std::string& axis) {
  const std::set<std::string> axes = ParamsThatVary(data.cases());
  if (!axes.contains(axis)) {
    return Invalid(Quoted(axis), " does not vary in job ", data.job().id(),
                   DidYouMean(axis, {axes.begin(), axes.end()}));
  }
  const std::vector<std::string> values = ValuesInOrder(data, axis);
  if (values.size() < 2)
    return Invalid(Quoted(axis), " has only one value in job ", data.job().id());
  // The cases that share their other parameters, by their value.
  std::vector<std::map<std::string, const v1::Case*>> groups;
  std::map<ParamMap, size_t> positions;
  for (const v1::Case& item : data.cases()) {
    ParamMap others = MapOf(item);
    const auto value = others.extract(axis);
    if (!value) continue;
    const auto [position, added] = positions.try_emplace(others, groups.size());
    (added ? groups.emplace_back() : groups[position->second])[value.mapped()] = &item;
  }
  std::vector<Match> matches;
  for (const auto& group : groups) {
    const auto sides_at = [&](const std::string& value) {
      return group.contains(value) ? data.SidesOf(*group.at(value))
                                   : std::vector<Side>(data.job().variants());
    };
    const std::vector<Side> baselines = sides_at(values[0]);
    for (size_t v = 1; v < values.size(); ++v) {
      if (!group.contains(values[0]) && !group.contains(values[v])) continue;
      const std::vector<Side> sides = sides_at(values[v]);
      for (size_t i = 0; i < sides.size(); ++i) {
        matches.push_back({baselines[i], sides[i], axis + "=" + values[0], axis + "=" + values[v]});
      }
    }
  }
  if (AnyHasBothSides(matches)) return matches;
  return Invalid("no case of job ", data.job().id(), " differs from one with ", axis, "=",
                 Printable(values[0]), " in ", axis, " alone; what varies is ",
                 absl::StrJoin(axes, ", "));
}

absl::StatusOr<std::vector<Match>> MatchJobs(const JobData& first, const JobData& second) {
  std::set<std::string> names = ParamsThatVary(first.cases());
  names.merge(ParamsThatVary(second.cases()));
  std::map<std::pair<ParamMap, std::string>, size_t> positions;
  std::vector<Match> matches;
  for (const JobData* data : {&first, &second}) {
    for (const v1::Case& item : data->cases()) {
      ParamMap key = MapOf(item);
      std::erase_if(key, [&](const auto& param) { return !names.contains(param.first); });
      for (const Side& side : data->SidesOf(item)) {
        const auto [position, added] = positions.try_emplace({key, side.variant}, matches.size());
        if (added) {
          matches.push_back({.baseline_name = absl::StrCat("job ", first.job().id()),
                             .side_name = absl::StrCat("job ", second.job().id())});
        }
        Match& match = matches[position->second];
        (data == &first ? match.baseline : match.side) = side;
      }
    }
  }
  if (!AnyHasBothSides(matches)) {
    return Invalid("jobs ", first.job().id(), " and ", second.job().id(),
                   " have no case and variant in common");
  }
  return matches;
}

}  // namespace benchlane::verdict
