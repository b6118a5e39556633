#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace benchlane::client {

// What the user has said of the project in the current folder. Either may be empty.
struct ProjectHints {
  std::vector<std::string> command;
  std::string log;
};

struct FirstJob {
  // A job file for that folder.
  std::string text;
  // What it rests on, a sentence each.
  std::vector<std::string> findings;
};

// It runs nothing. A metric is proposed only if the job's reader gets it from the log.
absl::StatusOr<FirstJob> ProposeJob(const ProjectHints& hints);

}  // namespace benchlane::client
