#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

std::vector<std::string> PresetNames();

// The preset that `name` names: a map whose `metrics` and `formats` are in the job file's syntax.
// It lies over the file that its `base` names.
absl::StatusOr<Node> LoadPreset(const Node& name);

}  // namespace benchlane::spec
