#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/format.pb.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// Reads and checks one entry of `formats`. No parameter is replaced in it.
absl::StatusOr<v1::ResultFormat> ReadFormatKeys(const Node& node);

}  // namespace benchlane::spec
