#include "client/print/compare/pairing.h"

#include <algorithm>
#include <climits>
#include <set>

#include "absl/strings/str_join.h"
#include "lib/base/text.h"

namespace benchlane::client {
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

absl::StatusOr<std::vector<Match>> MatchVariants(const JobData& data) {
  if (data.job().variants() < 2) {
    return Invalid("job ", data.job().id(),
                   " has no variants; name a second job, or one of its axes with --across");
  }
  std::vector<Match> matches;
  for (const v1::Case& item : data.cases()) {
    const std::vector<Side> sides = data.SidesOf(item);
    for (size_t i = 1; i < sides.size(); ++i) {
      matches.push_back({sides[0], sides[i], sides[0].variant, sides[i].variant, /*paired=*/true});
    }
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

}  // namespace benchlane::client
