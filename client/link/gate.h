#pragma once

#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::client {

enum class Gate { kNone, kWorse, kStrict };

// Refuses a case on which the gate would pass whatever was measured.
absl::Status CheckGate(const v1::CaseSpec& spec, Gate gate);

}  // namespace benchlane::client
