#include "server/scheduling/locality.h"

#include <algorithm>
#include <map>

namespace benchlane::server {
namespace {

// Keeps the devices of the fewest groups that hold `wanted` of them. `group_of` is -1 for unknown.
template <typename GroupOf>
void KeepFewestGroups(DeviceList& devices, int wanted, GroupOf group_of) {
  std::map<int, int> sizes;
  for (const v1::Device* device : devices) ++sizes[group_of(*device)];
  for (int missing = wanted; missing > 0;) {
    // The smallest that suffices, else the largest.
    const auto next = std::ranges::min_element(sizes, {}, [&](const auto& group) {
      return group.second >= missing ? std::pair(0, group.second) : std::pair(1, -group.second);
    });
    missing -= next->second;
    sizes.erase(next);
  }
  std::erase_if(devices,
                [&](const v1::Device* device) { return sizes.contains(group_of(*device)); });
}

}  // namespace

DeviceList ClosestDevices(DeviceList free, int wanted) {
  if (std::ssize(free) <= wanted) return free;
  KeepFewestGroups(free, wanted, [](const v1::Device& device) {
    return device.has_numa_node() ? device.numa_node() : -1;
  });
  KeepFewestGroups(free, wanted,
                   [](const v1::Device& device) { return device.has_card() ? device.card() : -1; });
  free.resize(wanted);
  return free;
}

}  // namespace benchlane::server
