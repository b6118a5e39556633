#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/base/file.h"

// A prepared tree is copied for lane after lane, for days. Its seal shows whether it is still what
// its stages left.
namespace benchlane::agent {

// The path, size and time of each file, but for what Python and git write when they only read.
std::string SealTree(const fs::path& tree);

// A file of the seal that has changed or gone, or "". New files do not count.
std::string FindBreak(const fs::path& tree, absl::string_view seal);

}  // namespace benchlane::agent
