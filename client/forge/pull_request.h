#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/base/process.h"

namespace benchlane::client {

enum class ForgeKind { kGitHub, kGitLab, kGitea, kGitee };

// A pull request, and the way to its host's API.
struct PullRequest {
  ForgeKind kind = ForgeKind::kGitHub;
  // "https://api.github.com".
  std::string api;
  // "/repos/OWNER/REPO" or "/projects/ID".
  std::string repository;
  std::string number;
  // The newest commit of its branch. Empty if the CI does not say.
  std::string head;
  // The page of this run of the CI. May be empty.
  std::string link;
  std::string token;
};

// From BENCHLANE_PULL_REQUEST, or else a CI's own variables. NOT_FOUND in a CI's run that has no
// pull request or was given no token, which is no fault of the command.
absl::StatusOr<PullRequest> FindPullRequest(const Environment& environment);

}  // namespace benchlane::client
