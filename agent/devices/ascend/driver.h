#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/devices/drivers.h"
#include "lib/base/process.h"

namespace benchlane::agent {

inline constexpr char kAscend[] = "ascend";

// Every Ascend chip, by logic id, through DCMI or npu-smi as `options` say. One whose logic id is
// unknown has index -1 and a problem. An error says why there are none.
absl::StatusOr<Driver> OpenAscend(const DiscoveryOptions& options);

// These are as VendorDriver describes them.
void SetAscendVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment);
std::optional<int64_t> IdleMemoryOfChip(const v1::Device& chip);
// Whether the two ways of finding chips agree. Nothing if neither finds any.
void CompareAscendSources(DiscoveryOptions options, FindDevices find, CheckResults& results);

}  // namespace benchlane::agent
