#pragma once

#include "client/slurm/pool.h"

namespace benchlane::client::slurm {

// Starts allocations as the queue needs them, and says what happens. It outlasts an outage of Slurm
// or of the server, and returns only if the server refuses it. It has no clean-up: agents leave by
// themselves, and its next start adopts those that have not.
absl::Status WatchQueue(const Pool& pool, const PoolOptions& options);

}  // namespace benchlane::client::slurm
