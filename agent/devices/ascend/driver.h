#pragma once

#include "absl/status/statusor.h"
#include "agent/devices/discover.h"

namespace benchlane::agent {

// Every Ascend chip, by logic id, through DCMI or npu-smi as `options` say. One whose logic id is
// unknown has index -1 and a problem. An error says why there are none.
absl::StatusOr<Driver> OpenAscend(const DiscoveryOptions& options);

}  // namespace benchlane::agent
