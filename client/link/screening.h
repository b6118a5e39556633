#pragma once

#include "lib/source/snapshot.h"

// What of a folder may leave the machine. Everyone with a token can run code that reads a source.
namespace benchlane::client {

// Refuses a home folder, and any folder above one.
absl::Status CheckIsNoHome(const fs::path& folder);

// TakeSnapshot, less access files, the private server's data and this command's own output. It
// starts with CheckIsNoHome.
absl::StatusOr<source::Snapshot> SnapshotWithoutSecrets(const fs::path& folder,
                                                        const source::SnapshotOptions& options,
                                                        const disk::SnapshotMemo& earlier = {});

// One line that names what stayed behind, if anything did.
void SayWithheld(const source::Snapshot& snapshot);

}  // namespace benchlane::client
