#include "db/runs.h"

#include "absl/strings/str_cat.h"
#include "benchlane/disk/records.pb.h"
#include "db/doubts.h"
#include "db/facts.h"
#include "db/page.h"

namespace benchlane::db {
namespace {

void ReadTask(Rows& row, v1::Task& task) {
  v1::Inventory lane;
  task.set_node_rank(row.Int());
  task.set_agent(row.Text());
  row.Into(*task.mutable_host());
  row.Into(lane);
  task.mutable_devices()->Swap(lane.mutable_devices());
  if (const std::optional<int64_t> code = row.OptionalInt()) task.set_exit_code(*code);
  if (const std::optional<int64_t> ns = row.OptionalInt()) task.set_wall_seconds(*ns / 1e9);
  disk::TaskEnd end;
  row.Into(end);
  if (end.has_contention()) *task.mutable_contention() = end.contention();
}

void AddAttempts(Connection& c, v1::Run& run) {
  Rows row = c.Query(
      "SELECT a.number, a.state, a.reason, a.set_aside, a.doubts, a.disturbances, a.started_at, "
      "a.finished_at, "
      "t.node_rank, g.name, n.host, n.devices, t.exit_code, t.wall_ns, t.ending FROM attempts a "
      "JOIN tasks t ON t.attempt_id = a.id "
      "JOIN lane_nodes n ON n.lane_id = a.lane_id AND n.node_rank = t.node_rank "
      "JOIN agents g ON g.id = n.agent_id WHERE a.run_id = ? ORDER BY a.number, t.node_rank",
      run.id());
  while (row.Next()) {
    const int number = row.Int();
    if (number > run.attempts_size()) run.add_attempts();
    v1::Attempt& attempt = *run.mutable_attempts()->rbegin();
    attempt.set_number(number);
    attempt.set_state(row.As<v1::State>());
    attempt.set_reason(row.Text());
    attempt.set_set_aside(row.As<bool>());
    for (v1::Doubt& doubt : SplitDoubts(row.Text())) {
      if (attempt.tasks().empty()) metrics::AddDoubt(doubt, attempt);  // Once for all nodes.
    }
    const std::vector<std::string> met = SplitLines(row.Text());
    attempt.mutable_disturbances()->Assign(met.begin(), met.end());
    attempt.set_started_at_ms(row.Int());
    attempt.set_finished_at_ms(row.Int());
    ReadTask(row, *attempt.add_tasks());
  }
}

constexpr char kSelectRuns[] =
    "SELECT r.id, r.job_id, r.case_id, c.number, r.kind, a.state, c.params, r.variant, r.repeat, "
    "r.stage, r.source, a.lane_id != c.lane_id, r.command FROM runs r "
    "JOIN cases c ON c.id = r.case_id JOIN attempts a ON a.id = r.attempt_id WHERE ";

// Reads all but the last column.
v1::Run ReadRun(Connection& c, Rows& row) {
  v1::Run run;
  disk::Params params;
  run.set_id(row.Int());
  run.set_job_id(row.Int());
  run.set_case_id(row.Int());
  run.set_case_number(row.Int());
  run.set_kind(row.As<v1::RunKind>());
  run.set_state(row.As<v1::State>());
  row.Into(params);
  run.mutable_params()->Swap(params.mutable_params());
  run.set_variant(row.Text());
  run.set_repeat(row.Int());
  run.set_stage(row.Text());
  row.Into(*run.mutable_source());
  run.set_superseded(row.As<bool>());
  AddAttempts(c, run);
  return run;
}

}  // namespace

void SetRunSource(Connection& c, int64_t run_id, const v1::Source& source) {
  c.Exec("UPDATE runs SET source = ? WHERE id = ?", source, run_id);
}

v1::Source GetRunSource(Connection& c, int64_t run_id) {
  v1::Source source;
  Rows rows = c.Query("SELECT source FROM runs WHERE id = ?", run_id);
  if (rows.Next()) rows.Into(source);
  return source;
}

v1::ListRunsResponse ListRuns(Connection& c, const v1::ListRunsRequest& request) {
  v1::ListRunsResponse response;
  for (v1::Run& run : ReadPage(
           c.Query(absl::StrCat(kSelectRuns,
                                "r.job_id = ? AND r.id > ? AND r.attempt_id > ? ORDER BY r.id"),
                   request.job_id(), request.after(), request.attempt_cursor()),
           [&](Rows& row) { return ReadRun(c, row); })) {
    *response.add_runs() = std::move(run);
  }
  if (!response.runs().empty()) {
    const int64_t last = response.runs().rbegin()->id();
    if (last != c.Int("SELECT max(id) FROM runs WHERE job_id = ?", request.job_id())) {
      response.set_next(last);
    }
  }
  response.set_attempt_cursor(c.Int("SELECT max(id) FROM attempts"));
  return response;
}

std::optional<v1::RunDetail> GetRun(Connection& c, int64_t run_id) {
  Rows rows = c.Query(absl::StrCat(kSelectRuns, "r.id = ?"), run_id);
  if (!rows.Next()) return std::nullopt;
  v1::RunDetail detail;
  *detail.mutable_run() = ReadRun(c, rows);
  rows.Into(*detail.mutable_command());
  *detail.mutable_facts() = facts::ToMessage(facts::FactsOf(FactSourcesOfRun(c, run_id)));
  return detail;
}

}  // namespace benchlane::db
