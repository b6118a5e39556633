#pragma once

#include <string>
#include <vector>

#include "client/print/profile/profile_set.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// JSON has a record for each trace, with its `top` longest kernels. CSV has a row for each device.
std::string RenderProfileRecords(const std::vector<ProfileEntry>& entries, int top, Format format);

// "compute", "communication", "memory" or "operator".
std::string NameOfKind(v1::KernelTime::Kind kind);

}  // namespace benchlane::client
