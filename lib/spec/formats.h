#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/format.pb.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// The formats of the job's presets, and then its own. An entry of `formats` with the name of a
// preset's changes only the keys that it gives. One whose name begins with `_` serves only for the
// `like` of others.
absl::StatusOr<std::vector<v1::ResultFormat>> ReadFormats(const Node& job);

}  // namespace benchlane::spec
