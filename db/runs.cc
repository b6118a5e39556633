#include "db/runs.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "benchlane/disk/records.pb.h"
#include "db/page.h"

namespace benchlane::db {
namespace {

constexpr char kSelectAttempts[] =
    "SELECT r.kind, r.variant_index, r.repeat, r.id, a.id, t.id, t.token, a.state, a.reason, "
    "a.number FROM runs r JOIN attempts a ON a.run_id = r.id "
    "JOIN tasks t ON t.attempt_id = a.id AND t.node_rank = 0 ";

AttemptRecord ReadAttemptRecord(Rows& row) {
  return {{row.As<v1::RunKind>(), row.As<int>(), row.As<int>()},
          row.Int(),
          row.Int(),
          row.Int(),
          row.Text(),
          row.As<v1::State>(),
          row.Text(),
          row.As<int>()};
}

std::optional<AttemptRecord> FirstAttemptRecord(Rows rows) {
  return rows.Next() ? std::optional(ReadAttemptRecord(rows)) : std::nullopt;
}

void ReadTask(Rows& row, v1::Task& task) {
  v1::Inventory lane;
  task.set_node_rank(row.Int());
  task.set_agent(row.Text());
  row.Into(*task.mutable_host());
  row.Into(lane);
  task.mutable_devices()->Swap(lane.mutable_devices());
  if (const std::optional<int64_t> code = row.OptionalInt()) task.set_exit_code(*code);
  if (const std::optional<int64_t> ns = row.OptionalInt()) task.set_wall_seconds(*ns / 1e9);
}

void AddAttempts(Connection& c, v1::Run& run) {
  Rows row = c.Query(
      "SELECT a.number, a.state, a.reason, a.notes, a.started_at, a.finished_at, t.node_rank, "
      "g.name, n.host, n.devices, t.exit_code, t.wall_ns FROM attempts a "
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
    const std::vector<std::string> notes = absl::StrSplit(row.Text(), '\n', absl::SkipEmpty());
    attempt.mutable_notes()->Assign(notes.begin(), notes.end());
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

AttemptRecord StartAttempt(Connection& c, const NewRun& run, const std::string& token,
                           int64_t now) {
  AttemptRecord attempt{.slot = run.slot, .token = token};
  attempt.run_id = c.Int(
      "SELECT r.id FROM runs r JOIN attempts a ON a.id = r.attempt_id WHERE r.case_id = ? AND "
      "r.kind = ? AND r.variant_index = ? AND r.repeat = ? AND a.state = ?",
      run.case_id, run.slot.kind, run.slot.variant, run.slot.repeat, v1::STATE_LOST);
  if (attempt.run_id == 0) {
    attempt.run_id = c.Insert(
        "INSERT INTO runs (job_id, case_id, kind, variant_index, variant, repeat, stage, "
        "workspace, "
        "source, command) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.job_id, run.case_id, run.slot.kind, run.slot.variant, run.variant, run.slot.repeat,
        run.stage, run.workspace, run.source, run.command);
  }
  attempt.number = c.Int("SELECT count(*) + 1 FROM attempts WHERE run_id = ?", attempt.run_id);
  attempt.attempt_id = c.Insert(
      "INSERT INTO attempts (run_id, number, lane_id, state, started_at) VALUES (?, ?, ?, ?, ?)",
      attempt.run_id, attempt.number, run.lane_id, v1::STATE_RUNNING, now);
  c.Exec("UPDATE runs SET attempt_id = ? WHERE id = ?", attempt.attempt_id, attempt.run_id);
  attempt.task_id = c.Insert("INSERT INTO tasks (attempt_id, node_rank, token) VALUES (?, 0, ?)",
                             attempt.attempt_id, token);
  return attempt;
}

void EndAttempt(Connection& c, const AttemptRecord& attempt, const AttemptEnd& end, int64_t now) {
  c.Exec("UPDATE attempts SET state = ?, reason = ?, notes = ?, finished_at = ? WHERE id = ?",
         end.state, end.reason, absl::StrJoin(end.notes, "\n"), now, attempt.attempt_id);
  c.Exec("UPDATE tasks SET exit_code = ?, wall_ns = ?, log_tail = ? WHERE id = ?", end.exit_code,
         end.wall_ns, Bytes{end.log_tail}, attempt.task_id);
}

void SetRunSource(Connection& c, int64_t run_id, const v1::Source& source) {
  c.Exec("UPDATE runs SET source = ? WHERE id = ?", source, run_id);
}

v1::Source GetRunSource(Connection& c, int64_t run_id) {
  v1::Source source;
  Rows rows = c.Query("SELECT source FROM runs WHERE id = ?", run_id);
  if (rows.Next()) rows.Into(source);
  return source;
}

std::vector<AttemptRecord> AttemptsOfLane(Connection& c, int64_t lane_id) {
  std::vector<AttemptRecord> attempts;
  Rows rows = c.Query(absl::StrCat(kSelectAttempts, "WHERE a.lane_id = ? ORDER BY a.id"), lane_id);
  while (rows.Next()) attempts.push_back(ReadAttemptRecord(rows));
  return attempts;
}

std::vector<std::string> NotesOfMeasurements(Connection& c, int64_t lane_id,
                                             const std::string& variant) {
  std::vector<std::string> notes;
  Rows rows = c.Query(
      "SELECT a.notes FROM attempts a JOIN runs r ON r.id = a.run_id "
      "WHERE a.lane_id = ? AND r.kind = ? AND r.variant = ? AND a.notes != '' ORDER BY a.id",
      lane_id, v1::RUN_KIND_MEASURE, variant);
  while (rows.Next()) {
    for (const absl::string_view note : absl::StrSplit(rows.Text(), '\n')) {
      if (notes.size() < 5 && std::ranges::count(notes, note) == 0) notes.emplace_back(note);
    }
  }
  return notes;
}

std::optional<AttemptRecord> FindFailedStage(Connection& c, int64_t job_id,
                                             const std::string& agent_id,
                                             const std::string& workspace) {
  static_assert(v1::RUN_KIND_PREPARE == 1, "The partial index needs the kind as a literal.");
  return FirstAttemptRecord(c.Query(
      absl::StrCat(kSelectAttempts,
                   "JOIN lane_nodes n ON n.lane_id = a.lane_id WHERE r.kind = 1 AND r.job_id = ? "
                   "AND r.workspace = ? AND n.agent_id = ? AND a.state IN (?, ?)"),
      job_id, workspace, agent_id, v1::STATE_FAILED, v1::STATE_TIMED_OUT));
}

std::optional<AttemptRecord> FindAttempt(Connection& c, int64_t run_id, int number) {
  return FirstAttemptRecord(c.Query(
      absl::StrCat(kSelectAttempts, "WHERE r.id = ? AND ? IN (0, a.number) ORDER BY a.id DESC"),
      run_id, number));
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
  return detail;
}

}  // namespace benchlane::db
