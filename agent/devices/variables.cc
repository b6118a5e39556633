#include "agent/devices/variables.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "lib/spec/visibility.h"

namespace benchlane::agent {
namespace {

// A final star makes a prefix. Settings such as PADDLE_PDX_CACHE_HOME and secrets such as
// MASTER_KEY must reach the run, so prefixes are narrow.
constexpr absl::string_view kLauncherVariables[] = {
    // torchrun
    "RANK", "LOCAL_RANK", "GROUP_RANK", "NODE_RANK", "ROLE_RANK", "ROLE_NAME", "WORLD_SIZE",
    "LOCAL_WORLD_SIZE", "GROUP_WORLD_SIZE", "ROLE_WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT",
    "PET_*", "TORCHELASTIC_*",
    // paddle.distributed.launch
    "PADDLE_MASTER", "PADDLE_NNODES", "PADDLE_RANK*", "PADDLE_NPROC_PER_NODE", "PADDLE_IPS",
    "PADDLE_START_PORT", "PADDLE_DEVICES", "PADDLE_JOB_ID", "PADDLE_LOG_DIR", "PADDLE_TRAINER*",
    "PADDLE_CURRENT_ENDPOINT", "PADDLE_GLOBAL_RANK", "PADDLE_GLOBAL_SIZE", "PADDLE_LOCAL_RANK",
    "PADDLE_LOCAL_SIZE", "POD_IP",
    // msrun and HCCL
    "MS_ROLE", "MS_SCHED_*", "MS_WORKER_NUM", "MS_NODE_ID", "RANK_ID", "RANK_SIZE",
    "RANK_TABLE_FILE"};

// These pick from a list of devices, which is no longer the list that they were set for.
constexpr absl::string_view kDeviceChoices[] = {"DEVICE_ID", "ASCEND_DEVICE_ID",
                                                "FLAGS_selected_*"};

constexpr char kAscendPhysical[] = "ASCEND_VISIBLE_DEVICES";

void EraseVariables(std::span<const absl::string_view> patterns, Environment& environment) {
  std::erase_if(environment, [&](const auto& variable) {
    return std::ranges::any_of(patterns, [&](absl::string_view pattern) {
      return absl::ConsumeSuffix(&pattern, "*") ? absl::StartsWith(variable.first, pattern)
                                                : variable.first == pattern;
    });
  });
}

std::string AscendingIds(const std::vector<v1::Device>& lane, int (v1::Device::*id)() const) {
  std::vector<int> ids;
  ids.reserve(lane.size());
  for (const v1::Device& device : lane) ids.push_back((device.*id)());
  std::ranges::sort(ids);
  return absl::StrJoin(ids, ",");
}

void SetAscendVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment) {
  // Even an empty value makes Paddle's launcher assume GPUs.
  environment.erase(spec::kCudaVisible);
  if (std::ranges::all_of(lane, &v1::Device::has_physical_id)) {
    environment[kAscendPhysical] = AscendingIds(lane, &v1::Device::physical_id);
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

}  // namespace

void DropLauncherVariables(Environment& environment) {
  EraseVariables(kLauncherVariables, environment);
  EraseVariables(kDeviceChoices, environment);
}

void SetDeviceVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment) {
  const std::string vendor = lane.empty() ? "cpu" : lane[0].vendor();
  const std::string ids = AscendingIds(lane, &v1::Device::index);
  EraseVariables(kDeviceChoices, environment);
  environment.erase(kAscendPhysical);
  environment["BENCHLANE_DEVICES"] = absl::StrCat(lane.size());
  environment["BENCHLANE_DEVICE_IDS"] = ids;
  environment[spec::kCudaVisible] = vendor == "nvidia" ? ids : "";
  environment[spec::kAscendVisible] = vendor == "ascend" ? ids : "";
  // Only in this order are CUDA's integers NVML's.
  if (vendor == "nvidia") environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
  if (vendor == "ascend") SetAscendVariables(lane, spare_ports, environment);
}

}  // namespace benchlane::agent
