#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/file.h"

namespace benchlane::client {

// A job as the command line gives it.
struct JobRequest {
  std::string file;
  // The words after `--`.
  std::vector<std::string> argv;
  std::vector<std::string> with;
  std::vector<std::string> sets;
  std::string against;
  // Relative to the current folder.
  std::vector<std::string> keep;
  // A job file in JSON made from flags such as --repeat, laid over all others. May be empty.
  std::string flags;
};

// Reads the request's files. A file's name in the definition is its path.
absl::StatusOr<v1::JobDefinition> ReadDefinition(const JobRequest& request);

}  // namespace benchlane::client
