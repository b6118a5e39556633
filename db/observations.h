#pragma once

#include "benchlane/v1/user_service.pb.h"
#include "db/sqlite.h"

// What was seen of a task besides its metrics: its devices' telemetry, and its traces analysed.
namespace benchlane::db {

void InsertTelemetry(Connection& c, int64_t task_id, const v1::Telemetry& telemetry);
// Empty if the task has none.
v1::Telemetry GetTelemetry(Connection& c, int64_t task_id);

void InsertProfile(Connection& c, int64_t job_id, int64_t task_id, const v1::Profile& profile);
v1::ListProfilesResponse ListProfiles(Connection& c, const v1::ListProfilesRequest& request);

}  // namespace benchlane::db
