#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "benchlane/v1/spec.pb.h"
#include "client/forge/pull_request.h"
#include "client/link/session.h"

// `--comment`. What a forge refuses is said, and changes no exit code.
namespace benchlane::client {

// None without `wanted`, or in a run of a CI that has no pull request or no token. It takes the
// token out of the environment, so call it before a session opens.
absl::StatusOr<std::optional<PullRequest>> PullRequestToTell(bool wanted);

// Returns what `follow` does, which follows the job to its end. Meanwhile the commit's status is
// pending, and afterwards it and the comment have the outcome.
absl::StatusOr<int> TellPullRequest(const std::optional<PullRequest>& pull, Session& session,
                                    const v1::Job& job, v1::Gate gate,
                                    absl::FunctionRef<absl::StatusOr<int>()> follow);

}  // namespace benchlane::client
