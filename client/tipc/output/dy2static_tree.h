#pragma once

#include <vector>

#include "client/print/compare/pairing.h"
#include "client/tipc/dy2static_job.h"

namespace benchlane::tipc {

// Where upstream's script leaves its files.
fs::path Dy2staticFolder(const Dy2static& plan, const Repository& repository);

// Writes each block's logs, losses, diff and status line there. `matches` are a finished job's.
absl::Status WriteDy2staticTree(client::Session& session, const v1::Job& job,
                                const std::vector<client::Match>& matches, const Dy2static& plan,
                                const Repository& repository);

}  // namespace benchlane::tipc
