#include "client/print/compare/match_labels.h"

#include <algorithm>
#include <set>

#include "client/print/labels.h"
#include "client/print/model_json.h"

namespace benchlane::client {

MatchLabels::MatchLabels(const std::vector<Match>& matches) {
  const Json first = ParamsJson(CaseOf(matches.front()).params());
  std::set<std::string> varying;
  for (const Match& match : matches) {
    one_side_ &= NameOfSide(match) == NameOfSide(matches.front());
    const Json params = ParamsJson(CaseOf(match).params());
    for (const auto& param : params.items()) {
      if (std::ranges::count(params_, param.key()) == 0) params_.push_back(param.key());
    }
    for (const std::string& name : params_) {
      if (first.value(name, Json()) != params.value(name, Json())) varying.insert(name);
    }
  }
  // Across an axis, the side's name already gives its value.
  const std::string& side = matches.front().side_name;
  if (!matches.front().paired) varying.erase(side.substr(0, side.find('=')));
  std::erase_if(params_, [&](const std::string& name) { return !varying.contains(name); });
}

std::vector<std::string> MatchLabels::Headers() const {
  std::vector<std::string> headers = params_;
  headers.emplace_back("side");
  return headers;
}

std::vector<std::string> MatchLabels::Cells(const Match& match) const {
  const Json params = ParamsJson(CaseOf(match).params());
  std::vector<std::string> cells;
  cells.reserve(params_.size() + 1);
  for (const std::string& name : params_) cells.push_back(params.value(name, ""));
  cells.push_back(one_side_ ? "" : NameOfSide(match));
  return cells;
}

std::vector<std::string> MatchLabels::Closing(const std::string& title, const Match& match) const {
  std::vector<std::string> cells(params_.size() + 1);
  if (!one_side_) cells.back() = NameOfSide(match);
  cells.front() = cells.front().empty() ? title : title + ", " + cells.front();
  return cells;
}

std::string MatchLabels::NameOfSide(const Match& match) {
  const std::string& variant = (match.side.item != nullptr ? match.side : match.baseline).variant;
  return match.paired || variant.empty() ? match.side_name : match.side_name + ", " + variant;
}

Json MatchKey(const Match& match) {
  return {{"params", ParamsJson(CaseOf(match).params())},
          {"variant", (match.side.item != nullptr ? match.side : match.baseline).variant},
          {"side", match.side_name},
          {"baseline", match.baseline_name}};
}

}  // namespace benchlane::client
