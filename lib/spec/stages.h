#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// The `prepare` stages of `job` for one variant of a case. Equal stages share a workspace, so a
// stage holds only what it receives: the parameters that every case and variant has alike, those of
// its `uses`, those that `setup` needs, and the `env` and `links` that need no others.
absl::StatusOr<std::vector<v1::Stage>> ReadStages(const Node& job, Scope& scope);

}  // namespace benchlane::spec
