#include "agent/devices/drivers.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "agent/devices/ascend/driver.h"
#include "agent/devices/nvidia/driver.h"

namespace benchlane::agent {

absl::Span<const VendorDriver> VendorDrivers() {
  static constexpr VendorDriver kDrivers[] = {
      {kNvidia, [](const DiscoveryOptions&) { return OpenNvidia(); }, SetNvidiaVariables,
       IdleMemoryOfGpu, DoubtCudaVisibility},
      {kAscend, OpenAscend, SetAscendVariables, IdleMemoryOfChip, nullptr, CompareAscendSources},
  };
  return kDrivers;
}

const VendorDriver* DriverOf(const v1::Device& device) {
  for (const VendorDriver& driver : VendorDrivers()) {
    if (driver.vendor == device.vendor()) return &driver;
  }
  return nullptr;
}

std::vector<v1::Device> DevicesOf(const v1::Inventory& inventory, absl::string_view vendor) {
  std::vector<v1::Device> devices;
  for (const v1::Device& device : inventory.devices()) {
    if (device.vendor() == vendor) devices.push_back(device);
  }
  return devices;
}

std::string NotesOn(const v1::Inventory& inventory, absl::string_view vendor) {
  std::vector<absl::string_view> notes;
  for (absl::string_view note : inventory.notes()) {
    if (absl::ConsumePrefix(&note, absl::StrCat(vendor, ": "))) notes.push_back(note);
  }
  return absl::StrJoin(notes, "; ");
}

std::string JoinIds(const std::vector<v1::Device>& devices, int (v1::Device::*id)() const) {
  std::vector<int> ids;
  ids.reserve(devices.size());
  for (const v1::Device& device : devices) ids.push_back((device.*id)());
  std::ranges::sort(ids);
  return absl::StrJoin(ids, ",");
}

}  // namespace benchlane::agent
