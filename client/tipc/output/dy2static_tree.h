#pragma once

#include <vector>

#include "client/link/verdicts.h"
#include "client/tipc/dy2static_job.h"

namespace benchlane::tipc {

// Where upstream's script leaves its files.
fs::path Dy2staticFolder(const Dy2static& plan, const Repository& repository);

// Writes each block's logs, losses, diff and status line there. The job has finished.
absl::Status WriteDy2staticTree(client::Session& session, const verdict::JobData& job,
                                const v1::Judgement& parity, const Dy2static& plan,
                                const Repository& repository);

}  // namespace benchlane::tipc
