#pragma once

#include "client/link/session.h"
#include "lib/source/snapshot.h"

namespace benchlane::client {

// Sends the files of the snapshot that the server lacks. One that has changed since goes as it is
// now, one that has vanished is dropped, and `snapshot` is brought in line. ABORTED if one is being
// rewritten. `base` is a manifest that the server may have, against which this one travels as a
// patch.
absl::Status ShipSource(Session& session, source::Snapshot& snapshot, const std::string& base = "");

}  // namespace benchlane::client
