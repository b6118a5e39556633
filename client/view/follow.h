#pragma once

#include "client/link/session.h"
#include "lib/format/listing.h"

namespace benchlane::client {

struct FollowOptions {
  Format format = Format::kTable;
  bool quiet = false;
  // For a job of one case, show its log in place of bars.
  bool single_log = false;
};

// Shows the job's progress on standard error until it ends, then prints its results. Ctrl-C leaves
// the job running and ends the program with 130. Returns the exit code.
absl::StatusOr<int> FollowJob(Session& session, const v1::Job& job, const FollowOptions& options);

}  // namespace benchlane::client
