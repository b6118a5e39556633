#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::source {

// Parses a manifest from a peer. One that passes is within the limits, and can be written out in
// order without leaving its folder or going through one of its own links.
absl::StatusOr<v1::Manifest> ParseManifest(const std::string& bytes);

// Refuses a source that is too large, naming its largest files. Needs only paths and sizes.
absl::Status CheckSourceSize(const v1::Manifest& manifest);

}  // namespace benchlane::source
