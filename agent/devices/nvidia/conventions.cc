#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/devices/nvidia/driver.h"

namespace benchlane::agent {

void SetNvidiaVariables(const std::vector<v1::Device>&, int, Environment& environment) {
  // Only in this order are CUDA's integers NVML's.
  environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
}

std::optional<int64_t> IdleMemoryOfGpu(const v1::Device& gpu) {
  // An older NVML counts what the driver reserves as used.
  return std::max<int64_t>(1024, gpu.memory_total_mb() / 50);
}

// By default CUDA numbers the fastest GPU first, so with mixed models its integers are not NVML's.
std::string DoubtCudaVisibility(const v1::Inventory& inventory, const Environment& inherited) {
  const auto list = inherited.find("CUDA_VISIBLE_DEVICES");
  const auto order = inherited.find("CUDA_DEVICE_ORDER");
  if (list == inherited.end() || (order != inherited.end() && order->second == "PCI_BUS_ID")) {
    return "";
  }
  std::set<std::string> models;
  for (const v1::Device& device : inventory.devices()) {
    if (device.vendor() == kNvidia && !device.model().empty()) models.insert(device.model());
  }
  const std::vector<absl::string_view> entries = absl::StrSplit(list->second, ',');
  const bool has_integer = std::ranges::any_of(entries, [](absl::string_view entry) {
    int index = 0;
    return absl::SimpleAtoi(entry, &index) && index >= 0;
  });
  if (models.size() < 2 || !has_integer) return "";
  return "the GPUs are of mixed models, so the integers in CUDA_VISIBLE_DEVICES are ambiguous and "
         "are read in nvidia-smi's order; set CUDA_DEVICE_ORDER=PCI_BUS_ID or list UUIDs";
}

std::string RemedyForGpu(const v1::Device& gpu) {
  return absl::StrCat("nvidia-smi -i ", gpu.index(),
                      gpu.obstacle() == v1::Device::OBSTACLE_MIG ? " -mig 0" : " -c DEFAULT");
}

}  // namespace benchlane::agent
