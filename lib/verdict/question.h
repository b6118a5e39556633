#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"

// What a case asks of its runs: which metrics, within which tolerances, and under which gate. All
// of it is stored with the case, in its spec.
namespace benchlane::verdict {

// The metrics that `compare` names. Without any: the first with `better` that the baseline `has` (a
// preset's may be optional), or wall_time if none has `better`. The baseline may lack them.
std::vector<std::string> JudgedMetrics(const v1::CaseSpec& spec,
                                       absl::FunctionRef<bool(const std::string&)> has);

// Whether the case leaves wall_time to be judged, for want of any other choice.
bool JudgesWallTimeByDefault(const v1::CaseSpec& spec);

// The case has only profile runs, and names no metric of theirs.
bool HasNothingToJudge(const v1::CaseSpec& spec);

double ToleranceOf(const v1::CaseSpec& spec, const std::string& metric);

v1::Gate GateOf(const v1::CaseSpec& spec);

// The case's share of the comparisons that a gate's error rate is divided among.
int64_t CountComparisons(const v1::CaseSpec& spec);

// Refuses a case that judges wall_time by default: a gate must not rest on what nobody chose.
absl::Status CheckGateHasAMetric(const v1::CaseSpec& spec);

// Refuses, before it runs, a case on which the gate would pass whatever was measured.
absl::Status CheckGate(const v1::CaseSpec& spec, v1::Gate gate);

}  // namespace benchlane::verdict
