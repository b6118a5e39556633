#pragma once

#include <vector>

#include "server/scheduling/planner.h"

namespace benchlane::server {

// The planner's rule for `repeat: auto`: whether a case may stop after these runs, which all
// succeeded. It stops only between blocks, once every variant has a verdict against the baseline,
// or the one variant's value is known. It also stops when no further run could bring that about.
bool HasEnoughRuns(const v1::CaseSpec& spec, const std::vector<FinishedRun>& runs);

}  // namespace benchlane::server
