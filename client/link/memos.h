#pragma once

#include "lib/source/snapshot.h"

// The last snapshot that was sent of each folder, so that the next reads and sends only what has
// changed. A memo that is missing or cannot be written costs nothing but time.
namespace benchlane::client {

disk::SnapshotMemo RecallSnapshot(const fs::path& folder);
void RememberSnapshot(const fs::path& folder, source::Snapshot snapshot);

}  // namespace benchlane::client
