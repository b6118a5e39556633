#pragma once

#include "client/link/session.h"
#include "lib/format/listing.h"

namespace benchlane::client {

struct FollowOptions {
  Format format = Format::kTable;
  // For a job of one case, show the logs of its first runs before the bars.
  bool single_log = false;
};

struct Followed {
  v1::Job job;
  // The log of the run that failed it has been shown.
  bool failure_shown = false;
};

// Shows the job's progress on standard error until it ends. Ctrl-C leaves the job running and ends
// the program with 130.
absl::StatusOr<Followed> FollowJob(Session& session, const v1::Job& job,
                                   const FollowOptions& options);

// From now on Ctrl-C says this and ends the program with 130.
void DetachOnInterrupt(const std::string& message);

}  // namespace benchlane::client
