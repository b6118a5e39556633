#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "benchlane/disk/snapshot_memo.pb.h"
#include "benchlane/v1/spec.pb.h"
#include "lib/base/file.h"

namespace benchlane::source {

struct Snapshot {
  v1::Manifest manifest;
  // `manifest` as the blob that `source` names.
  std::string manifest_bytes;
  v1::Source source;
  // For the next snapshot of the folder, once it has been given `manifest_bytes`.
  disk::SnapshotMemo memo;
};

// Lists and hashes `root` as it is now, less what git and .benchlaneignore ignore and what
// `leave_out` picks. `root` is absolute, with no links in it. An oversized source is refused before
// any file is read. A file that `earlier` has with the same inode, size and times is not read.
absl::StatusOr<Snapshot> TakeSnapshot(const fs::path& root,
                                      const std::function<bool(const std::string&)>& leave_out,
                                      const disk::SnapshotMemo& earlier = {});

}  // namespace benchlane::source
