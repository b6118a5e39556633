#include "db/observations.h"

#include "benchlane/disk/records.pb.h"
#include "db/page.h"

namespace benchlane::db {

void InsertTelemetry(Connection& c, int64_t task_id, const v1::Telemetry& telemetry) {
  if (telemetry.ByteSizeLong() == 0) return;
  c.Exec("INSERT INTO telemetry VALUES (?, ?)", task_id, telemetry);
}

v1::Telemetry GetTelemetry(Connection& c, int64_t task_id) {
  v1::Telemetry telemetry;
  Rows rows = c.Query("SELECT telemetry FROM telemetry WHERE task_id = ?", task_id);
  if (rows.Next()) rows.Into(telemetry);
  return telemetry;
}

void InsertProfile(Connection& c, int64_t job_id, int64_t task_id, const v1::Profile& profile) {
  c.Exec("INSERT INTO profiles VALUES (NULL, ?, ?, ?)", job_id, task_id, profile);
}

v1::ListProfilesResponse ListProfiles(Connection& c, const v1::ListProfilesRequest& request) {
  const int64_t run_id = request.run_id();
  const int64_t job_id =
      run_id == 0 ? request.job_id() : c.Int("SELECT job_id FROM runs WHERE id = ?", run_id);
  Rows rows = c.Query(
      "SELECT p.id, r.id, c.number, c.params, r.variant, r.repeat, t.node_rank, p.profile "
      "FROM profiles p JOIN tasks t ON t.id = p.task_id JOIN attempts a ON a.id = t.attempt_id "
      "JOIN runs r ON r.id = a.run_id JOIN cases c ON c.id = r.case_id WHERE p.job_id = ? AND "
      "p.id > ? AND a.state = ? AND iif(?, r.id = ?, a.lane_id = c.lane_id) ORDER BY p.id",
      job_id, request.after(), v1::STATE_SUCCEEDED, run_id != 0, run_id);
  int64_t last = 0;
  v1::ListProfilesResponse response;
  for (v1::RunProfile& profile : ReadPage(std::move(rows), [&](Rows& row) {
         v1::RunProfile read;
         disk::Params params;
         last = row.Int();
         read.set_run_id(row.Int());
         read.set_case_number(row.Int());
         row.Into(params);
         read.mutable_params()->Swap(params.mutable_params());
         read.set_variant(row.Text());
         read.set_repeat(row.Int());
         read.set_node_rank(row.Int());
         row.Into(*read.mutable_profile());
         return read;
       })) {
    *response.add_profiles() = std::move(profile);
  }
  if (response.ByteSizeLong() >= kPageBytes) response.set_next(last);
  return response;
}

}  // namespace benchlane::db
