#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "agent/devices/check_result.h"
#include "agent/devices/discover.h"
#include "agent/devices/driver.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// Asks the drivers afresh, in a process of its own.
using FindDevices = absl::FunctionRef<v1::Inventory(const DiscoveryOptions&)>;

// The code that goes with a row of lib/vendors. Only `open` is needed.
struct VendorDriver {
  absl::string_view vendor;
  // Every device that the driver lists. An error says why there are none.
  absl::StatusOr<Driver> (*open)(const DiscoveryOptions& options);
  // Adds to a run's variables, once those for visibility are set. `spare_ports` is the first of 32
  // free ports.
  void (*set_variables)(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment) = nullptr;
  // The most memory that a device uses with nothing on it. Absent if that cannot be told.
  std::optional<int64_t> (*idle_memory_mb)(const v1::Device& device) = nullptr;
  // Why the agent's own visibility variable may not mean what it seems to. Empty as a rule.
  std::string (*doubt_visibility)(const v1::Inventory& inventory,
                                  const Environment& inherited) = nullptr;
  // The doctor's further checks, on a machine that has a device of this vendor.
  void (*examine)(DiscoveryOptions options, FindDevices find, CheckResults& results) = nullptr;
};

absl::Span<const VendorDriver> VendorDrivers();

// Null for a CPU slot.
const VendorDriver* DriverOf(const v1::Device& device);

std::vector<v1::Device> DevicesOf(const v1::Inventory& inventory, absl::string_view vendor);

// What the inventory's notes say of that vendor, on one line.
std::string NotesOn(const v1::Inventory& inventory, absl::string_view vendor);

// The devices' `id`s in rising order, such as "0,2".
std::string JoinIds(const std::vector<v1::Device>& devices, int (v1::Device::*id)() const);

}  // namespace benchlane::agent
