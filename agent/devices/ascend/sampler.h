#pragma once

#include <string>

#include "agent/devices/ascend/chip.h"
#include "agent/devices/driver.h"

namespace benchlane::agent {

// The driver's word for a chip's health, as v1.Device spells it.
std::string AscendHealth(absl::string_view reported);

// Why a chip of that health is not to be used, or "".
std::string AscendFault(absl::string_view health, bool allow_alarm);

// Reads the survey's chips. `devices` has an entry for each of them, in the same order.
Sampler MakeChipSampler(AscendSurvey survey, const v1::Inventory& devices, bool allow_alarm);

}  // namespace benchlane::agent
