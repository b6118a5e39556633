#pragma once

#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"

// The CSV files of the scripts that `profile` replaces. A trace for which trace::WhyNoRow gives a
// reason is left out.
namespace benchlane::client {

// A row for each trace.
std::string RenderTorchExpert(const std::vector<ProfileEntry>& entries);

// A row for each model, in the order of their first traces.
std::string RenderRatios(const std::vector<ProfileEntry>& entries);

}  // namespace benchlane::client
