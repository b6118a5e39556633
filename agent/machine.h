#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "benchlane/v1/fleet.pb.h"

namespace benchlane::agent {

v1::Host DescribeHost();

// Changes at each boot.
absl::StatusOr<std::string> ReadBootId();

}  // namespace benchlane::agent
