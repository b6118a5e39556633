#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"
#include "lib/trace/recording.h"

namespace benchlane::trace {

// Adds up a whole file's recording, and uses it up. It fails only if a temporary file does.
absl::StatusOr<v1::Profile> Summarise(Recording& recording);

}  // namespace benchlane::trace
