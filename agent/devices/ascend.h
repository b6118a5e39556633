#pragma once

#include "absl/status/statusor.h"
#include "agent/devices/discover.h"
#include "benchlane/v1/fleet.pb.h"

namespace benchlane::agent {

// Every Ascend chip, by logic id, through DCMI or npu-smi as `options` say. One whose logic id is
// unknown has index -1 and a problem. An error says why there are none.
absl::StatusOr<v1::Inventory> ProbeAscend(const DiscoveryOptions& options);

}  // namespace benchlane::agent
