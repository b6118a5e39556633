#include "agent/devices/discover.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/devices/ascend/driver.h"
#include "agent/devices/host.h"
#include "agent/devices/nvidia/driver.h"
#include "agent/devices/topology.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/spec/visibility.h"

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

// By default CUDA numbers the fastest GPU first, so with mixed models its integers are not NVML's.
bool CudaIntegersAreAmbiguous(const v1::Inventory& inventory, const Environment& inherited) {
  const auto list = inherited.find(spec::kCudaVisible);
  const auto order = inherited.find("CUDA_DEVICE_ORDER");
  if (list == inherited.end() || (order != inherited.end() && order->second == "PCI_BUS_ID")) {
    return false;
  }
  std::set<std::string> models;
  for (const v1::Device& device : inventory.devices()) {
    if (device.vendor() == "nvidia" && !device.model().empty()) models.insert(device.model());
  }
  const std::vector<absl::string_view> entries = absl::StrSplit(list->second, ',');
  return models.size() > 1 && std::ranges::any_of(entries, [](absl::string_view entry) {
           int index = 0;
           return absl::SimpleAtoi(entry, &index) && index >= 0;
         });
}

void KeepVisibleDevices(absl::string_view vendor, const char* variable,
                        const Environment& inherited, v1::Inventory& inventory) {
  const auto list = inherited.find(variable);
  if (list == inherited.end()) return;
  std::vector<const v1::Device*> all;
  for (const v1::Device& device : inventory.devices()) all.push_back(&device);
  const std::vector<const v1::Device*> visible = spec::VisibleDevices(all, vendor, list->second);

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
  AddDriver("nvidia", OpenNvidia(), all);
  AddDriver("ascend", OpenAscend(options), all);
  AddTopology(options.host_root, all.inventory);
  return all;
}

v1::Inventory OfferDevices(v1::Inventory probed, const DiscoveryOptions& options,
                           const Environment& inherited) {
  if (CudaIntegersAreAmbiguous(probed, inherited)) {
    probed.add_notes(
        "nvidia: the GPUs are of mixed models, so the integers in CUDA_VISIBLE_DEVICES are "
        "ambiguous and are read in nvidia-smi's order; set CUDA_DEVICE_ORDER=PCI_BUS_ID or list "
        "UUIDs");
  }
  KeepVisibleDevices("nvidia", spec::kCudaVisible, inherited, probed);
  KeepVisibleDevices("ascend", spec::kAscendVisible, inherited, probed);
  // The server refuses a machine that has a device with no model, as a lost GPU would be.
  for (v1::Device& device : *probed.mutable_devices()) {
    if (device.model().empty()) device.set_model(kUnknownModel);
  }
  const std::string model = CpuModel();
  for (int index = 0; index < options.cpu_slots; ++index) {
    v1::Device& slot = *probed.add_devices();
    slot.set_id(absl::StrCat("cpu-", index));
    slot.set_vendor("cpu");
    slot.set_index(index);
    slot.set_model(model);
    slot.set_health("ok");
  }
  return probed;
}

std::string CpuModel() { return ParseCpuModel(ReadFile("/proc/cpuinfo").value_or("")); }

}  // namespace benchlane::agent
