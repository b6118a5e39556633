#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/spec/scope.h"

// The job key `image`.
namespace benchlane::spec {

// A pull is a `prepare` run with this in place of a stage's position, and with this name.
inline constexpr int kPullPosition = -1;
inline constexpr char kPullName[] = "image";

// The fact that holds what a name stood for.
inline constexpr char kImageDigestFact[] = "image.digest";

inline bool IsImageFile(absl::string_view image) { return !image.empty() && image[0] == '/'; }

// Whether it is a registry's name of an image, or a file's path, that no engine could take for an
// option or for another kind of place.
bool IsImage(absl::string_view image);

bool IsImageDigest(absl::string_view text);

// The name without its tag and digest.
std::string RepositoryOf(absl::string_view image);

absl::Status ReadImage(const Node& job, Scope& scope, v1::Command& command);

}  // namespace benchlane::spec
