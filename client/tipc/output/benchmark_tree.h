#pragma once

#include "client/link/session.h"
#include "client/tipc/benchmark_job.h"

namespace benchlane::tipc {

// Writes upstream's logs, speed files and status lines for a finished job below `root`. Returns
// whether every case succeeded with a speed.
absl::StatusOr<bool> WriteBenchmarkTree(client::Session& session, const v1::Job& job,
                                        const Benchmark& benchmark, const Repository& repository,
                                        const fs::path& root);

}  // namespace benchlane::tipc
