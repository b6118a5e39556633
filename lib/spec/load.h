#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// The job with the values that `sets` give to the axes of its `load`. Those leave `sets`.
Node TakeSetsOfLoad(const Node& job, std::vector<std::string>& sets);

// Sets the axes of the command's `load`, and whether it is a search, if the job has one.
absl::Status ReadLoadAxes(const Node& job, Scope& scope, v1::Command& command);

}  // namespace benchlane::spec
