#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/scheduling/planner.h"

// When a block of a suite runs only some of its benchmarks.
namespace benchlane::server {

// Whether a run did not give all that it was asked for, as when the harness takes another form.
bool HasFilterFailed(const std::vector<FinishedRun>& runs);

// `wanted`, if the next block can be asked for only those and would then leave any out; else none.
// "" among them stands for a figure of the whole run.
Benchmarks ChooseBenchmarks(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs,
                            const std::set<std::string>& wanted);

}  // namespace benchlane::server
