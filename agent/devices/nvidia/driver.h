#pragma once

#include "absl/status/statusor.h"
#include "agent/devices/driver.h"

namespace benchlane::agent {

// Every GPU that NVML lists, in its order, with a note for each that is left out. An error says
// why there are none.
absl::StatusOr<Driver> OpenNvidia();

}  // namespace benchlane::agent
