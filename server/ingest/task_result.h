#pragma once

#include "server/coordinator/coordinator.h"
#include "server/ingest/growing_logs.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Checks a task's outputs against their hashes, reads its metrics and judges it. Large outputs are
// added to `drafts`, for the caller to commit. A spooled output that does not match is dropped, and
// the result is DATA_LOSS.
absl::StatusOr<TaskResult> MakeTaskResult(const DataFolder& data, const ActiveTask& task,
                                          const v1::FinishRequest& request, HeadStart begun,
                                          BlobStore::Drafts& drafts);

// Whether making its report is real work.
bool HasLargeOutput(const v1::FinishRequest& request);

}  // namespace benchlane::server
