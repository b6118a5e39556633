#include "agent/monitor/inventory.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "agent/monitor/labels.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

bool IsAccelerator(const v1::Device& device) { return device.vendor() != "cpu"; }

// A GPU that cannot be opened has an index, but neither its id nor its model.
bool IsShadowOf(const v1::Device& found, const v1::Device& known) {
  return found.model() == kUnknownModel && found.vendor() == known.vendor() &&
         found.index() == known.index();
}

}  // namespace

const v1::Device* FindDevice(const v1::Inventory& inventory, const std::string& id) {
  const auto device = std::ranges::find(inventory.devices(), id, &v1::Device::id);
  return device == inventory.devices().end() ? nullptr : &*device;
}

DeviceInventory::DeviceInventory(DiscoveryOptions discovery, Tolerance tolerance,
                                 Environment inherited)
    : discovery_(std::move(discovery)),
      tolerance_(std::move(tolerance)),
      inherited_(std::move(inherited)),
      listed_(OfferDevices({}, discovery_, {})),
      inventory_(listed_) {}

bool DeviceInventory::has_accelerators() const {
  return std::ranges::any_of(listed_.devices(), IsAccelerator);
}

// Indices shift when a GPU is lost, so a device stays offered or hidden as it was when first seen.
void DeviceInventory::Relist(const v1::Inventory& found) {
  const v1::Inventory all = OfferDevices(found, discovery_, {});
  v1::Inventory visible = OfferDevices(found, discovery_, inherited_);
  std::vector<v1::Device> devices;
  for (const v1::Device& device : all.devices()) {
    if (FindDevice(listed_, device.id()) == nullptr &&
        (hidden_.contains(device.id()) || FindDevice(visible, device.id()) == nullptr)) {
      hidden_.insert(device.id());
    } else {
      devices.emplace_back(device).clear_memory_used_mb();
    }
  }
  has_missing_ = false;
  for (v1::Device known : listed_.devices()) {
    if (FindDevice(all, known.id()) != nullptr || known.model() == kUnknownModel) continue;
    has_missing_ = true;
    known.set_health("critical");
    known.set_problem(kNoLongerListed);
    known.set_in_use(false);
    known.clear_obstacle();
    const auto shadow = std::ranges::find_if(
        devices, [&](const v1::Device& device) { return IsShadowOf(device, known); });
    if (shadow != devices.end()) {
      known.set_problem(shadow->problem());
      devices.erase(shadow);
    }
    devices.push_back(std::move(known));
  }
  const std::vector<std::string> order = vendors::NamesWithCpu();
  std::ranges::stable_sort(devices, {}, [&](const v1::Device& device) {
    return std::pair(std::ranges::find(order, device.vendor()), device.index());
  });
  visible.mutable_devices()->Assign(devices.begin(), devices.end());
  listed_ = std::move(visible);
}

void DeviceInventory::Absorb(const Holders& holders, watch::Sweep& sweep) {
  if (sweep.has_inventory()) Relist(sweep.inventory());
  inventory_ = listed_;
  for (watch::DeviceSample& sample : *sweep.mutable_devices()) {
    const std::string& id = sample.reading().device_id();
    const auto device = std::ranges::find(*inventory_.mutable_devices(), id, &v1::Device::id);
    if (device == inventory_.mutable_devices()->end()) continue;
    const auto holder = holders.find(id);
    const std::string problem = owners_[id].Judge(
        *device, holder == holders.end() ? std::nullopt : std::optional(holder->second), tolerance_,
        sample);
    if (device->problem().empty()) {
      device->set_problem(problem);
      device->set_in_use(owners_[id].in_use());
      if (owners_[id].memory_taken()) device->set_obstacle(v1::Device::OBSTACLE_MEMORY_IN_USE);
    }
    if (device->health() != "ok" && device->health() != "warning") continue;
    if (!sample.health().empty()) {
      device->set_health(sample.health());
    } else if (!sample.fault().empty()) {
      device->set_health("unknown");
    }
  }
}

watch::Entry DeviceInventory::EntryFor(const std::string& folder,
                                       const std::vector<std::string>& device_ids,
                                       const watch::Sweep& sweep) const {
  watch::Entry entry;
  // One lost GPU can keep a driver from opening, while runs on the others go on.
  if (sweep.devices().empty()) {
    entry.set_lapse("the driver listed no device");
    return entry;
  }
  entry.mutable_sweep()->set_at_ns(sweep.at_ns());
  std::set<std::string> unseen(device_ids.begin(), device_ids.end());
  const auto is_its_own = [&](const watch::Process& process) {
    return std::ranges::count(process.tasks(), folder) != 0;
  };
  for (const watch::DeviceSample& sample : sweep.devices()) {
    if (unseen.erase(sample.reading().device_id()) != 0) {
      watch::DeviceSample& kept = *entry.mutable_sweep()->add_devices() = sample;
      if (!kept.has_table()) continue;
      // Its own processes would be most of the journal, and tell nothing.
      auto& processes = *kept.mutable_table()->mutable_processes();
      kept.mutable_table()->set_had_own(std::ranges::any_of(processes, is_its_own));
      processes.erase(std::remove_if(processes.begin(), processes.end(), is_its_own),
                      processes.end());
    }
  }
  for (const std::string& id : unseen) {
    if (hidden_.contains(id)) continue;
    const v1::Device* device = FindDevice(listed_, id);
    watch::DeviceSample& gone = *entry.mutable_sweep()->add_devices();
    gone.mutable_reading()->set_device_id(id);
    gone.set_at_ns(sweep.at_ns());
    gone.set_fault(device == nullptr ? kNoLongerListed : device->problem());
  }
  return entry;
}

std::string DeviceInventory::StrayedTo(const std::string& folder,
                                       const std::vector<std::string>& device_ids,
                                       const watch::Sweep& sweep) const {
  // A window of its own is drawn wherever the screen is, but takes less memory than this.
  constexpr int64_t kRenderingMb = 1024;
  const auto works_for_it = [&](const watch::Process& process) {
    return (!process.only_draws() || process.memory_mb() >= kRenderingMb) &&
           std::ranges::count(process.tasks(), folder) != 0;
  };
  for (const watch::DeviceSample& sample : sweep.devices()) {
    const v1::Device* device = FindDevice(listed_, sample.reading().device_id());
    if (device != nullptr && std::ranges::count(device_ids, device->id()) == 0 &&
        std::ranges::any_of(sample.table().processes(), works_for_it)) {
      return DeviceName(*device);
    }
  }
  return "";
}

bool DeviceInventory::IsMemoryHeld(const watch::DeviceSample& sample) const {
  const v1::Device* device = FindDevice(listed_, sample.reading().device_id());
  return device != nullptr && IsMemoryTaken(*device, tolerance_, sample);
}

void DeviceInventory::Lapse(const std::string& why) {
  inventory_ = listed_;
  if (!has_accelerators()) inventory_.add_notes(why);
  for (v1::Device& device : *inventory_.mutable_devices()) {
    if (!IsAccelerator(device)) continue;
    device.set_health("unknown");
    device.set_problem(why);
    device.clear_obstacle();
  }
}

}  // namespace benchlane::agent
