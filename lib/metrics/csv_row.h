#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace benchlane::metrics {

inline constexpr char kSeparators[] = {',', ';', '\t'};

// The fields of a line, without their quotes and outer spaces. False if a quote stays open.
bool SplitRow(absl::string_view line, char separator, std::vector<std::string>& fields);

}  // namespace benchlane::metrics
