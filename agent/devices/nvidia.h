#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/fleet.pb.h"

namespace benchlane::agent {

// Every GPU that NVML lists, in its order, with a note for each that is left out. An error says
// why there are none.
absl::StatusOr<v1::Inventory> ProbeNvidia();

}  // namespace benchlane::agent
