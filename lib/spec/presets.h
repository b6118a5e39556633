#pragma once

#include "absl/status/statusor.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// The file in lib/spec/presets that the scalar `name` names.
absl::StatusOr<Node> LoadPreset(const Node& name);

}  // namespace benchlane::spec
