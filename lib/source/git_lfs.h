#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/file.h"

// A work tree holds each file of Git LFS either whole or as a small pointer, and the two sides of a
// comparison must hold it alike.
namespace benchlane::source {

// `exported` is a commit's `files` as git stores them. Returns the pointers among them that should
// be whole, to be like those in `working`.
absl::StatusOr<std::vector<std::string>> PointersToFill(const fs::path& working,
                                                        const fs::path& exported,
                                                        const std::vector<std::string>& files);

bool IsLfsPointer(const fs::path& file);

}  // namespace benchlane::source
