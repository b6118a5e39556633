#pragma once

#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Sets the command's `service`, if the job has one.
absl::Status ReadService(const Node& job, Scope& scope, v1::Command& command);

// Refuses what does not go with a service or a load, or needs one. `spec` is whole.
absl::Status CheckServedCase(const Node& job, const v1::CaseSpec& spec);

}  // namespace benchlane::spec
