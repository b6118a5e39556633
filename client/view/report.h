#pragma once

#include <vector>

#include "client/link/session.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// Lists cases that failed, each with the end of its log if `with_logs`. Beside a table they are
// part of the data; beside JSON or CSV they go to standard error.
absl::Status PrintFailures(const std::vector<v1::Case>& cases, bool with_logs, Format format);

// What `run` and `wait` end with: the results, the failed cases and a closing line. Returns the
// exit code.
absl::StatusOr<int> PrintOutcome(Session& session, const v1::Job& job, bool with_logs,
                                 Format format);

}  // namespace benchlane::client
