#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/file.h"

namespace benchlane::source {

struct Snapshot {
  v1::Manifest manifest;
  // `manifest` as the blob that `source` names.
  std::string manifest_bytes;
  v1::Source source;
};

// Lists and hashes `root` as it is now, less what git and .benchlaneignore ignore and what
// `leave_out` picks. `root` is absolute, with no links in it. An oversized source is refused before
// any file is read.
absl::StatusOr<Snapshot> TakeSnapshot(const fs::path& root,
                                      const std::function<bool(const fs::path&)>& leave_out);

}  // namespace benchlane::source
