#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "agent/devices/ascend/chip.h"

namespace benchlane::agent {

// Every compute chip that DCMI lists. An error says why there are none. One thread at a time.
absl::StatusOr<AscendSurvey> SurveyWithDcmi();

// What a DCMI code means, with its number. npu-smi prints the same codes.
std::string DcmiError(int code);

}  // namespace benchlane::agent
