#pragma once

#include "agent/devices/check_result.h"
#include "agent/monitor/survey.h"

namespace benchlane::agent {

// Each vendor's driver against the PCI bus under `root`, each device that would not be handed out,
// what can be seen of the devices' processes, and the GPUs' settings.
void CheckDevices(const fs::path& root, const Survey& survey, CheckResults& results);

}  // namespace benchlane::agent
