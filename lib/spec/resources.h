#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// What the `resources` of `job` ask for in one case.
absl::StatusOr<v1::Resources> ReadResources(const Node& job, Scope& scope);

}  // namespace benchlane::spec
