#include "client/print/compare/match_labels.h"

#include <algorithm>
#include <set>

#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/verdict/pairing.h"

namespace benchlane::client {

MatchLabels::MatchLabels(const Pairings& pairings) {
  const Json first = ParamsJson(pairings.front().params());
  std::set<std::string> varying;
  for (const v1::Pairing& pairing : pairings) {
    one_side_ &= NameOfSide(pairing) == NameOfSide(pairings.front());
    for (const v1::Param& label : pairing.labels()) varying.insert(label.name());
    const Json params = ParamsJson(pairing.params());
    for (const auto& param : params.items()) {
      if (std::ranges::count(params_, param.key()) == 0) params_.push_back(param.key());
    }
    for (const std::string& name : params_) {
      if (first.value(name, Json()) != params.value(name, Json())) varying.insert(name);
    }
  }
  // Across an axis, the side's name already gives its value.
  const std::string& side = pairings.front().side().name();
  if (!pairings.front().paired()) varying.erase(side.substr(0, side.find('=')));
  std::erase_if(params_, [&](const std::string& name) { return !varying.contains(name); });
}

std::vector<std::string> MatchLabels::Headers() const {
  std::vector<std::string> headers = params_;
  headers.emplace_back("side");
  return headers;
}

std::vector<std::string> MatchLabels::Cells(const v1::Pairing& pairing) const {
  const Json params = ParamsJson(pairing.params());
  std::vector<std::string> cells;
  cells.reserve(params_.size() + 1);
  for (const std::string& name : params_) cells.push_back(params.value(name, ""));
  cells.push_back(one_side_ ? "" : NameOfSide(pairing));
  return cells;
}

std::vector<std::string> MatchLabels::Closing(const std::string& title,
                                              const v1::Pairing& pairing) const {
  std::vector<std::string> cells(params_.size() + 1);
  if (!one_side_) cells.back() = NameOfSide(pairing);
  cells.front() = cells.front().empty() ? title : title + ", " + cells.front();
  return cells;
}

std::string MatchLabels::NameOfSide(const v1::Pairing& pairing) {
  const std::string& variant = verdict::ListedSide(pairing).variant();
  return pairing.paired() || variant.empty() ? pairing.side().name()
                                             : pairing.side().name() + ", " + variant;
}

Json MatchKey(const v1::Pairing& pairing) {
  return {{"params", ParamsJson(pairing.params())},
          {"variant", verdict::ListedSide(pairing).variant()},
          {"side", pairing.side().name()},
          {"baseline", pairing.baseline().name()}};
}

}  // namespace benchlane::client
