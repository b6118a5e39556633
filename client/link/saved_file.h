#pragma once

#include <functional>
#include <string>

#include "lib/base/file.h"

namespace benchlane::client {

// Saves a file under a name that the server gave. It cannot land outside `root` or be written
// through a link, and it appears only when it is whole. `fill` gives its bytes to the sink.
absl::Status SaveInside(const fs::path& root, const std::string& name,
                        const std::function<absl::Status(const ByteSink&)>& fill);

}  // namespace benchlane::client
