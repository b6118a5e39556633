#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// How many profile runs each variant has; 0 without a `profile`.
absl::StatusOr<int> ReadProfileRepeat(const Node& job, Scope& scope);

// The command of the profile runs of `scope`'s variant. `job` has a `profile`.
absl::StatusOr<v1::Command> ReadProfileCommand(const Node& job, Scope& scope);

}  // namespace benchlane::spec
