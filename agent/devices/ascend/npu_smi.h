#pragma once

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "agent/devices/ascend/chip.h"

namespace benchlane::agent {

// Every compute chip that the npu-smi on PATH shows. It is run twice, each time within `timeout`.
// An error says why there are no chips.
absl::StatusOr<AscendSurvey> SurveyWithNpuSmi(absl::Duration timeout);

}  // namespace benchlane::agent
