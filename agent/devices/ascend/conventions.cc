#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/devices/ascend/driver.h"
#include "agent/devices/drivers.h"

namespace benchlane::agent {

void SetAscendVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment) {
  // Even an empty value makes Paddle's launcher assume GPUs.
  environment.erase("CUDA_VISIBLE_DEVICES");
  if (std::ranges::all_of(lane, &v1::Device::has_physical_id)) {
    environment["ASCEND_VISIBLE_DEVICES"] = JoinIds(lane, &v1::Device::physical_id);
  }
  environment["HCCL_IF_BASE_PORT"] = absl::StrCat(spare_ports);
  environment.try_emplace("PADDLE_XCCL_BACKEND", "npu");
  // With several chips, the run's launcher gives each worker its own.
  if (lane.size() == 1) {
    for (const char* name : {"DEVICE_ID", "ASCEND_DEVICE_ID", "FLAGS_selected_npus"}) {
      environment[name] = "0";
    }
  }
}

std::optional<int64_t> IdleMemoryOfChip(const v1::Device& chip) {
  if (absl::StrContains(chip.model(), "310B"))
    return std::nullopt;  // The system shares its memory.
  if (absl::StrContains(chip.model(), "310")) return 4096;
  return absl::StrContains(chip.model(), "910") ? 6144 : 8192;
}

}  // namespace benchlane::agent
