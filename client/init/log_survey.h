#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace benchlane::client {

// An entry of a job's `metrics`.
struct ProposedMetric {
  std::string name;
  // Its keys, as a map of YAML on one line.
  std::string keys;
  // It has a direction.
  bool judged = false;
};

// "higher", "lower" or nothing, going by what a figure is called and by its unit.
std::string DirectionOf(const std::string& name, const std::string& unit);

// Whether its name says that it counts from the start.
bool IsRunningTotal(const std::string& name);

// Entries for the rates, times and losses that a log prints. None has been tried on it.
std::vector<ProposedMetric> SurveyLog(absl::string_view log);

// Text as a scalar of YAML.
std::string YamlText(const std::string& text);

}  // namespace benchlane::client
