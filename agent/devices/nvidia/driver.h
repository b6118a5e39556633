#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/devices/driver.h"
#include "lib/base/process.h"

namespace benchlane::agent {

inline constexpr char kNvidia[] = "nvidia";

// Every GPU that NVML lists, in its order, with a note for each that is left out. An error says
// why there are none.
absl::StatusOr<Driver> OpenNvidia();

// These three are as VendorDriver describes them.
void SetNvidiaVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment);
std::optional<int64_t> IdleMemoryOfGpu(const v1::Device& gpu);
std::string DoubtCudaVisibility(const v1::Inventory& inventory, const Environment& inherited);

// The command that would let a GPU with an `obstacle` of MIG or compute mode be handed out.
std::string RemedyForGpu(const v1::Device& gpu);

}  // namespace benchlane::agent
