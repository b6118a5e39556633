#pragma once

#include <optional>

#include "benchlane/v1/user_service.pb.h"
#include "db/attempts.h"

namespace benchlane::db {

void SetRunSource(Connection& c, int64_t run_id, const v1::Source& source);
v1::Source GetRunSource(Connection& c, int64_t run_id);

v1::ListRunsResponse ListRuns(Connection& c, const v1::ListRunsRequest& request);
// Without its artifacts.
std::optional<v1::RunDetail> GetRun(Connection& c, int64_t run_id);

}  // namespace benchlane::db
