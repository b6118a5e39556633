// A pure core: from the drivers' lists and samples to the inventory that the server is told.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/devices/discover.h"
#include "agent/monitor/device_owners.h"

namespace benchlane::agent {

// By device id.
using Holders = std::map<std::string, Holder>;

inline constexpr char kNoLongerListed[] = "the driver no longer lists it";

class DeviceInventory {
 public:
  // `inherited` has the agent's visibility variables.
  DeviceInventory(DiscoveryOptions discovery, Tolerance tolerance, Environment inherited);

  // Judges the sweep's samples in place. A device that has gone stays, with a problem.
  void Absorb(const Holders& holders, watch::Sweep& sweep);

  // The drivers cannot be asked. It stands until the next sweep.
  void Lapse(const std::string& why);

  // The part of an absorbed sweep that concerns a task. A device that has gone has a fault there.
  watch::Entry EntryFor(const std::string& folder, const std::vector<std::string>& device_ids,
                        const watch::Sweep& sweep) const;

  // Names a device other than these on which a process of the task works, or is "".
  std::string StrayedTo(const std::string& folder, const std::vector<std::string>& device_ids,
                        const watch::Sweep& sweep) const;

  // It holds no live figure, so it changes only when a device does.
  const v1::Inventory& inventory() const { return inventory_; }
  // The ids of the devices that are not this agent's to offer.
  const std::set<std::string>& hidden() const { return hidden_; }
  // Of a sample that was absorbed: whether more memory is in use than on an idle device.
  bool IsMemoryHeld(const watch::DeviceSample& sample) const;
  bool has_accelerators() const;
  bool has_missing() const { return has_missing_; }

 private:
  void Relist(const v1::Inventory& found);

  const DiscoveryOptions discovery_;
  const Tolerance tolerance_;
  const Environment inherited_;
  // As the drivers gave it, and as it is now.
  v1::Inventory listed_;
  v1::Inventory inventory_;
  std::set<std::string> hidden_;
  bool has_missing_ = false;
  std::map<std::string, DeviceOwners> owners_;
};

const v1::Device* FindDevice(const v1::Inventory& inventory, const std::string& id);

}  // namespace benchlane::agent
