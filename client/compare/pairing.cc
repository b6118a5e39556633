#include "client/compare/pairing.h"

#include <algorithm>
#include <optional>
#include <set>

#include "lib/base/text.h"

namespace benchlane::client {
namespace {

using ParamMap = std::map<std::string, std::string>;

ParamMap MapOf(const v1::Case& item) {
  ParamMap params;
  for (const v1::Param& param : item.params()) params[param.name()] = param.value();
  return params;
}

std::set<std::string> VaryingNames(const JobData& data) {
  std::map<std::string, std::map<std::string, size_t>> counts;
  for (const v1::Case& item : data.cases()) {
    for (const v1::Param& param : item.params()) ++counts[param.name()][param.value()];
  }
  std::set<std::string> names;
  for (const auto& [name, values] : counts) {
    if (values.begin()->second != data.cases().size()) names.insert(name);
  }
  return names;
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
  const std::set<std::string> axes = VaryingNames(data);
  if (!axes.contains(axis)) {
    return Invalid(Quoted(axis), " does not vary in job ", data.job().id(),
                   DidYouMean(axis, {axes.begin(), axes.end()}));
  }
  std::optional<std::string> first_value;
  std::map<ParamMap, const v1::Case*> baselines;
  for (const v1::Case& item : data.cases()) {
    ParamMap others = MapOf(item);
    const auto value = others.extract(axis);
    if (value && !first_value) first_value = value.mapped();
    if (value && value.mapped() == first_value) baselines[others] = &item;
  }
  std::vector<Match> matches;
  for (const v1::Case& item : data.cases()) {
    ParamMap others = MapOf(item);
    const auto value = others.extract(axis);
    if (!value || value.mapped() == first_value) continue;
    const std::vector<Side> sides = data.SidesOf(item);
    const auto baseline = baselines.find(others);
    const std::vector<Side> baseline_sides = baseline == baselines.end()
                                                 ? std::vector<Side>(sides.size())
                                                 : data.SidesOf(*baseline->second);
    for (size_t i = 0; i < sides.size(); ++i) {
      matches.push_back(
          {baseline_sides[i], sides[i], axis + "=" + *first_value, axis + "=" + value.mapped()});
    }
  }
  if (matches.empty()) return Invalid(Quoted(axis), " has only one value in job ", data.job().id());
  return matches;
}

absl::StatusOr<std::vector<Match>> MatchJobs(const JobData& first, const JobData& second) {
  std::set<std::string> names = VaryingNames(first);
  names.merge(VaryingNames(second));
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
  if (std::ranges::none_of(matches,
                           [](const Match& m) { return m.baseline.item && m.side.item; })) {
    return Invalid("jobs ", first.job().id(), " and ", second.job().id(),
                   " have no case and variant in common");
  }
  return matches;
}

}  // namespace benchlane::client
