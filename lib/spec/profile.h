#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// How many profile runs each variant has; 0 without a `profile`.
absl::StatusOr<int> ReadProfileRepeat(const Node& job, Scope& scope);

// Adds `profile.step` and the patterns of `profile.communication` to the spec. `job` has a
// `profile`.
absl::Status ReadTraceOptions(const Node& job, Scope& scope, v1::CaseSpec& spec);

// The command of the profile runs of `scope`'s variant. `job` has a `profile`.
absl::StatusOr<v1::Command> ReadProfileCommand(const Node& job, Scope& scope);

}  // namespace benchlane::spec
