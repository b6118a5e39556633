#include "agent/devices/discover.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "agent/devices/drivers.h"
#include "agent/devices/host.h"
#include "agent/devices/topology.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"
#include "lib/vendors/visibility.h"

namespace benchlane::agent {
namespace {

void AddDriver(absl::string_view vendor, absl::StatusOr<Driver> opened, Driver& all) {
  if (!opened.ok()) {
    return all.inventory.add_notes(
        Printable(absl::StrCat(vendor, ": no devices: ", opened.status().message())));
  }
  all.inventory.MergeFrom(opened->inventory);
  all.sample = [first = std::move(all.sample), second = std::move(opened->sample)](
                   const watch::Request& request, watch::Sweep& sweep) {
    first(request, sweep);
    second(request, sweep);
  };
}

void KeepVisibleDevices(absl::string_view vendor, const std::string& variable,
                        const Environment& inherited, v1::Inventory& inventory) {
  const auto list = inherited.find(variable);
  if (list == inherited.end()) return;
  std::vector<const v1::Device*> all;
  for (const v1::Device& device : inventory.devices()) all.push_back(&device);
  const std::vector<const v1::Device*> visible = vendors::VisibleDevices(all, vendor, list->second);

  google::protobuf::RepeatedPtrField<v1::Device> kept;
  for (const v1::Device* device : all) {
    if (device->vendor() != vendor || std::ranges::count(visible, device) > 0)
      *kept.Add() = *device;
  }
  const int hidden = inventory.devices_size() - kept.size();
  if (hidden == 0) return;
  inventory.add_notes(absl::StrCat(vendor, ": ", variable, "=", Quoted(list->second), " hides ",
                                   hidden, " of ", Count(hidden + std::ssize(visible), "device")));
  *inventory.mutable_devices() = std::move(kept);
}

}  // namespace

Driver OpenDrivers(const DiscoveryOptions& options) {
  Driver all{.sample = [](const watch::Request&, watch::Sweep&) {}};
  for (const VendorDriver& driver : VendorDrivers()) {
    AddDriver(driver.vendor, driver.open(options), all);
  }
  AddTopology(options.host_root, all.inventory);
  return all;
}

v1::Inventory OfferDevices(v1::Inventory probed, const DiscoveryOptions& options,
                           const Environment& inherited) {
  for (const VendorDriver& driver : VendorDrivers()) {
    if (driver.doubt_visibility == nullptr) continue;
    const std::string doubt = driver.doubt_visibility(probed, inherited);
    if (!doubt.empty()) probed.add_notes(absl::StrCat(driver.vendor, ": ", doubt));
  }
  for (const vendors::Vendor& vendor : vendors::All()) {
    KeepVisibleDevices(vendor.name, vendor.visibility_variable, inherited, probed);
  }
  // The server refuses a machine that has a device with no model, as a lost GPU would be.
  for (v1::Device& device : *probed.mutable_devices()) {
    if (device.model().empty()) device.set_model(kUnknownModel);
  }
  const std::string model = CpuModel();
  for (int index = 0; index < options.cpu_slots; ++index) {
    v1::Device& slot = *probed.add_devices();
    slot.set_id(absl::StrCat("cpu-", index));
    slot.set_vendor(vendors::kCpu);
    slot.set_index(index);
    slot.set_model(model);
    slot.set_health("ok");
  }
  return probed;
}

std::string CpuModel() { return ParseCpuModel(ReadFile("/proc/cpuinfo").value_or("")); }

}  // namespace benchlane::agent
