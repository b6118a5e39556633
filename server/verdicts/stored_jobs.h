#pragma once

#include "absl/status/statusor.h"
#include "db/sqlite.h"
#include "lib/verdict/job_data.h"

namespace benchlane::server {

// All that a verdict on the job rests on. NOT_FOUND if there is no such job.
absl::StatusOr<verdict::JobData> ReadJobData(db::Connection& db, int64_t job_id);

}  // namespace benchlane::server
