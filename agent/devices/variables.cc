#include "agent/devices/variables.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/devices/drivers.h"
#include "lib/vendors/vendors.h"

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

// A container runtime reads this, and would give a run chips that are not its own.
constexpr absl::string_view kContainerChoices[] = {"ASCEND_VISIBLE_DEVICES"};

void EraseVariables(std::span<const absl::string_view> patterns, Environment& environment) {
  std::erase_if(environment, [&](const auto& variable) {
    return std::ranges::any_of(patterns, [&](absl::string_view pattern) {
      return absl::ConsumeSuffix(&pattern, "*") ? absl::StartsWith(variable.first, pattern)
                                                : variable.first == pattern;
    });
  });
}

}  // namespace

void DropLauncherVariables(Environment& environment) {
  EraseVariables(kLauncherVariables, environment);
  EraseVariables(kDeviceChoices, environment);
}

void SetDeviceVariables(const std::vector<v1::Device>& lane, int spare_ports,
                        Environment& environment) {
  const std::string ids = JoinIds(lane, &v1::Device::index);
  EraseVariables(kDeviceChoices, environment);
  EraseVariables(kContainerChoices, environment);
  environment["BENCHLANE_DEVICES"] = absl::StrCat(lane.size());
  environment["BENCHLANE_DEVICE_IDS"] = ids;
  for (const vendors::Vendor& vendor : vendors::All()) {
    const bool is_lanes = !lane.empty() && lane[0].vendor() == vendor.name;
    environment[vendor.visibility_variable] = is_lanes ? ids : "";
  }
  const VendorDriver* driver = lane.empty() ? nullptr : DriverOf(lane[0]);
  if (driver != nullptr && driver->set_variables != nullptr) {
    driver->set_variables(lane, spare_ports, environment);
  }
}

}  // namespace benchlane::agent
