#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::verdict {

// Whether the job leaves wall_time to be judged, for want of any other choice.
bool JudgesWallTimeByDefault(const v1::CaseSpec& spec);

// Refuses a job that does: a gate must not rest on a metric that nobody chose.
absl::Status CheckGateHasAMetric(const v1::CaseSpec& spec);

// The metric that a case is judged by: the one that `compare` names, else the first with `better`
// that the baseline `has` (a preset's may be optional), else wall_time if none has `better` at all.
// The baseline may lack the one returned.
std::string JudgedMetric(const v1::CaseSpec& spec, absl::FunctionRef<bool(const std::string&)> has);

}  // namespace benchlane::verdict
