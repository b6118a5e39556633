#pragma once

#include "benchlane/v1/verdict.pb.h"
#include "client/print/follow.h"

namespace benchlane::client {

// Follows the job, then prints its results or, for people, its verdicts if it has any, and its
// failed cases. Returns the exit code. With `heed_own_gate`, a gate that the job has counts as
// given.
absl::StatusOr<int> FollowAndReport(Session& session, const v1::Job& job,
                                    const FollowOptions& options, v1::Gate gate,
                                    bool heed_own_gate = false);

// Says what the gate made of the judgement, ends a table with the answer, and returns the exit
// code. A gate counts only if the command was given one: 3 if it is closed, 5 if it could not tell,
// and an error if it could never have closed. Otherwise and before that, a row that failed or was
// cancelled gives 1.
absl::StatusOr<int> Conclude(const v1::Judgement& judgement, bool gated, Format format);

}  // namespace benchlane::client
