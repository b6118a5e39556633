#pragma once

#include "agent/doctor/check_result.h"
#include "agent/monitor/survey.h"

namespace benchlane::agent {

// Each vendor's driver against the PCI bus under `root`, each device that would not be handed out,
// what can be seen of the devices' processes, and the GPUs' settings.
void CheckDevices(const fs::path& root, const Survey& survey, CheckResults& results);

// Whether the two ways of finding Ascend chips agree. Nothing if neither finds any.
void CompareAscendSources(const v1::Inventory& dcmi, const v1::Inventory& npu_smi,
                          CheckResults& results);

}  // namespace benchlane::agent
