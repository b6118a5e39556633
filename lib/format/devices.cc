#include "lib/format/devices.h"

#include "absl/strings/str_cat.h"

namespace benchlane {

Json DeviceJson(const v1::Device& device) {
  return {
      {"vendor", device.vendor()},
      {"index", device.index()},
      {"model", device.model()},
      {"memory_total_mb", device.has_memory_total_mb() ? Json(device.memory_total_mb()) : Json()},
      {"memory_used_mb", device.has_memory_used_mb() ? Json(device.memory_used_mb()) : Json()},
      {"health", device.health()},
      {"problem", TextJson(device.problem())},
      {"id", device.id()},
      {"driver", TextJson(device.driver())},
      {"bus_id", TextJson(device.bus_id())}};
}

std::string FormatMemory(const v1::Device& device) {
  if (!device.has_memory_total_mb()) return "";
  return absl::StrCat(
      device.has_memory_used_mb() ? absl::StrCat(device.memory_used_mb(), " / ") : "",
      device.memory_total_mb(), " MB");
}

Listing DeviceTable(const v1::Inventory& inventory) {
  Listing listing{.example = DeviceJson({}),
                  .table = {{"vendor", "index", "model", "memory", "health", "driver", "problem"}}};
  for (const v1::Device& device : inventory.devices()) {
    listing.records.push_back(DeviceJson(device));
    listing.table.rows.push_back({device.vendor(), absl::StrCat(device.index()), device.model(),
                                  FormatMemory(device), device.health(), device.driver(),
                                  device.problem()});
  }
  return listing;
}

}  // namespace benchlane
