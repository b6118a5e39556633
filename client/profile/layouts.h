#pragma once

#include <string>
#include <vector>

#include "client/profile/profile_set.h"

// The CSV files of the scripts that `profile` replaces. Traces without device work have no row.
namespace benchlane::client {

// A row for each trace.
std::string RenderTorchExpert(const std::vector<ProfileEntry>& entries);

// A row for each model, in the order of their first traces.
std::string RenderRatios(const std::vector<ProfileEntry>& entries);

}  // namespace benchlane::client
