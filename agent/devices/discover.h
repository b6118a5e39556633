#pragma once

#include <string>

#include "agent/devices/driver.h"
#include "lib/base/process.h"

namespace benchlane::agent {

struct DiscoveryOptions {
  int cpu_slots = 1;
  // "auto" (DCMI, else npu-smi), "dcmi" or "npu-smi".
  std::string ascend = "auto";
  // Hands out Ascend chips whose health is Alarm, as 310B boards commonly report while working.
  bool allow_alarm = false;
  // Holds the machine's /sys, /etc and the like.
  fs::path host_root = "/";
};

inline constexpr char kUnknownModel[] = "unknown model";

// Asks the drivers for every accelerator that they know. A call into a sick driver can block or
// crash, so this runs in a helper process, with the visibility variables unset.
Driver OpenDrivers(const DiscoveryOptions& options);

// What the agent offers: `probed` less what the visibility variables in `inherited` hide, with a
// note for that, and then the CPU slots. A slot's id is "cpu-N".
v1::Inventory OfferDevices(v1::Inventory probed, const DiscoveryOptions& options,
                           const Environment& inherited);

// The processor's name, such as "AMD EPYC 7763", on x86 and Arm.
std::string CpuModel();

}  // namespace benchlane::agent
