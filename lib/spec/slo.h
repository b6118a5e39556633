#pragma once

#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// Reads `slo`, `saturation` and `allow_failures` into a case that has its commands and its metrics.
absl::Status ReadTargets(const Node& job, Scope& scope, v1::CaseSpec& spec);

}  // namespace benchlane::spec
