#pragma once

#include <string>

#include "agent/devices/discover.h"

namespace benchlane::agent {

// The agent's first argument when it is to be the helper that asks the drivers. The discovery flags
// follow.
inline constexpr char kProbeArgument[] = "probe";

// The helper's whole life: it writes a serialized Inventory to its descriptor 1.
int RunProbe(const DiscoveryOptions& options);

// What this machine offers. The drivers are asked in a helper process, so one that hangs or crashes
// is an error here and no more.
absl::StatusOr<v1::Inventory> DiscoverDevices(const DiscoveryOptions& options);

// As DiscoverDevices, but after such an error it offers the CPU slots and says why in a note.
v1::Inventory DiscoverDevicesOrExplain(const DiscoveryOptions& options);

v1::Host DescribeHost();

// Changes at each boot.
absl::StatusOr<std::string> ReadBootId();

}  // namespace benchlane::agent
