#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/node.h"
#include "lib/spec/rules.h"
#include "lib/spec/scope.h"

namespace benchlane::spec {

// "2%" or "0.02" as a share, if that is above 0 and below 1.
std::optional<double> ParseTolerance(absl::string_view text);

absl::StatusOr<double> ReadTolerance(const Node& field, Scope& scope);

// The `compare` of `job` for one case, or the default if it has none.
absl::StatusOr<v1::CompareRule> ReadCompare(const Node& job,
                                            const std::vector<DeclaredMetric>& metrics,
                                            Scope& scope);

// A job's `parity` for one case.
absl::StatusOr<v1::ParityRule> ReadParity(const Node& parity,
                                          const std::vector<DeclaredMetric>& metrics, Scope& scope);

}  // namespace benchlane::spec
