#pragma once

#include "client/link/session.h"
#include "lib/source/snapshot.h"

namespace benchlane::client {

// Everyone with a token can read a source, so tokens and the private server's data stay behind,
// beside what `leave_out` picks.
absl::StatusOr<source::Snapshot> SnapshotWithoutSecrets(
    const fs::path& folder, const std::function<bool(const fs::path&)>& leave_out = nullptr,
    const disk::SnapshotMemo& earlier = {});

// Sends the files of the folder's snapshot that the server lacks. ABORTED if one has changed since.
// `base` is a manifest that the server may have, against which this one travels as a patch.
absl::Status ShipSource(Session& session, const fs::path& folder, const source::Snapshot& snapshot,
                        const std::string& base = "");

}  // namespace benchlane::client
