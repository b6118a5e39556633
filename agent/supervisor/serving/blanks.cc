#include "agent/supervisor/serving/blanks.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace benchlane::agent {
namespace {

std::string BlankOf(const std::string& name) { return absl::StrCat("\1<", name, ">\2"); }

}  // namespace

void LeaveBlanks(const v1::Load& load, Environment& variables) {
  for (const v1::Load::Axis& axis : load.axes()) variables[axis.name()] = BlankOf(axis.name());
  variables["BENCHLANE_SEED"] = BlankOf("SEED");
  variables["BENCHLANE_OUT"] += BlankOf("FOLDER");
}

disk::Launch FillBlanks(disk::Launch launch, const metrics::Labels& labels,
                        const std::string& folder, uint32_t seed) {
  std::vector<std::pair<std::string, std::string>> fillings = {
      {BlankOf("SEED"), absl::StrCat(seed)},
      {BlankOf("FOLDER"), folder.empty() ? "" : "/" + folder}};
  for (const auto& [name, value] : labels) fillings.emplace_back(BlankOf(name), value);
  auto& variables = *launch.mutable_environment();
  for (auto* texts : {&variables, launch.mutable_argv()}) {
    for (std::string& text : *texts) absl::StrReplaceAll(fillings, &text);
  }
  const auto has_blank = [&](const std::string& text) {
    return std::ranges::any_of(launch.spec().command().load().axes(), [&](const auto& axis) {
      return absl::StrContains(text, BlankOf(axis.name()));
    });
  };
  variables.erase(std::remove_if(variables.begin(), variables.end(), has_blank), variables.end());
  return launch;
}

}  // namespace benchlane::agent
