#pragma once

#include "client/print/compare/verdicts.h"
#include "client/print/follow.h"

namespace benchlane::client {

// Follows the job, then prints its results, its verdicts if it has variants, its failed cases and a
// closing line. Returns the exit code.
absl::StatusOr<int> FollowAndReport(Session& session, const v1::Job& job,
                                    const FollowOptions& options, Gate gate);

}  // namespace benchlane::client
