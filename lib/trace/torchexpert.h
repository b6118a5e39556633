#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchlane/v1/profile.pb.h"

// The figures of TorchExpert's CSV file and of its companion filter_ratios.py.
namespace benchlane::trace {

// Why the trace must stay out of these files, which have no place for a warning. Nothing if it is
// fit.
std::optional<std::string> WhyNoRow(const v1::Profile& profile);

// With two decimals: memcpy, active, busy and total in ms; the first three as percentages of the
// total; the occupancy on an A100. One that the trace does not tell is empty. The profile must
// have device work.
std::vector<std::string> TorchExpertFigures(const v1::Profile& profile);

// The means of those three percentages, as they were rounded.
std::vector<std::string> MeanRatios(const std::vector<const v1::Profile*>& profiles);

}  // namespace benchlane::trace
