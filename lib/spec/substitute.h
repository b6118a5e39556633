#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/base/process.h"

namespace benchlane::spec {

// Completes a template from `Command.argv` or `Command.env` on the agent. A name that `variables`
// lacks is an error that names it.
absl::StatusOr<std::string> CompleteTemplate(absl::string_view text, const Environment& variables);

// A parameter's value as the command gets it: the run's `BENCHLANE_*` variables are replaced, and
// every other `$` is plain text.
std::string CompleteParam(absl::string_view value, const Environment& variables);

}  // namespace benchlane::spec
