#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"
#include "lib/format/listing.h"

namespace benchlane::client {

inline constexpr int kDefaultTop = 10;

// For people: each timeline's parts, longest kernels and gaps, and a closing line on what bounds
// the run. Several get an overview, and many get only that unless `top` is given.
std::string RenderProfileTables(const std::vector<ProfileEntry>& entries, std::optional<int> top,
                                Format format);

}  // namespace benchlane::client
