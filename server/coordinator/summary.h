#pragma once

#include <vector>

#include "server/scheduling/planner.h"

namespace benchlane::server {

// One result for each variant and metric, from the runs of one kind that succeeded. It sets what
// follows from them; the job, case and lane are the caller's to fill in.
std::vector<v1::Result> SummariseCase(const v1::CaseSpec& spec,
                                      const std::vector<FinishedRun>& runs,
                                      v1::RunKind kind = v1::RUN_KIND_MEASURE);

}  // namespace benchlane::server
