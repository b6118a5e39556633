#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/spec/node.h"

namespace benchlane::spec {

// Reads one YAML document in UTF-8. It refuses what yaml-cpp would change in silence: duplicate
// keys, `<<`, tags, a second document, an unclosed quote, `null` and `~`. `file` outlives the
// result.
absl::StatusOr<Node> ParseYaml(absl::string_view file, absl::string_view bytes);

}  // namespace benchlane::spec
