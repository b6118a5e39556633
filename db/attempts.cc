#include "db/attempts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "db/doubts.h"

namespace benchlane::db {
namespace {

constexpr char kSelectAttempts[] =
    "SELECT r.kind, r.variant_index, r.repeat, r.id, a.id, a.state, a.reason, a.number, "
    "a.first_port, a.disturbances, a.doubts, a.started_at, a.finished_at, r.command "
    "FROM runs r JOIN attempts a ON a.run_id = r.id ";

AttemptRecord ReadAttemptRecord(Connection& c, Rows& row) {
  AttemptRecord attempt{{row.As<v1::RunKind>(), row.As<int>(), row.As<int>()},
                        row.Int(),
                        row.Int(),
                        row.As<v1::State>(),
                        row.Text(),
                        row.As<int>(),
                        row.As<int>(),
                        SplitLines(row.Text())};
  attempt.doubts = SplitDoubts(row.Text());
  attempt.started_at_ms = row.Int();
  attempt.finished_at_ms = row.Int();
  v1::Command command;
  row.Into(command);
  attempt.benchmarks.Swap(command.mutable_benchmarks());
  Rows tasks = c.Query(
      "SELECT id, node_rank, token, ending IS NOT NULL, ending FROM tasks WHERE attempt_id = ? "
      "ORDER BY node_rank",
      attempt.attempt_id);
  while (tasks.Next()) {
    attempt.tasks.push_back({tasks.Int(), tasks.As<int>(), tasks.Text()});
    if (tasks.As<bool>()) tasks.Into(attempt.tasks.back().end.emplace());
  }
  return attempt;
}

std::optional<AttemptRecord> FirstAttemptRecord(Connection& c, Rows rows) {
  return rows.Next() ? std::optional(ReadAttemptRecord(c, rows)) : std::nullopt;
}

}  // namespace

const TaskRecord* AttemptRecord::TaskOn(int node_rank) const {
  const auto found = std::ranges::find(tasks, node_rank, &TaskRecord::node_rank);
  return found == tasks.end() ? nullptr : &*found;
}

AttemptRecord StartAttempt(Connection& c, const NewRun& run,
                           const std::map<int, std::string>& tokens, int64_t now) {
  AttemptRecord attempt{
      .slot = run.slot, .started_at_ms = now, .benchmarks = run.command.benchmarks()};
  // With a bare `?` for the kind, SQLite plans again at each call, to see if `prepare_runs` fits.
  attempt.run_id = c.Int(
      "SELECT r.id FROM runs r JOIN attempts a ON a.id = r.attempt_id WHERE r.case_id = ? AND "
      "r.kind = +? AND r.variant_index = ? AND r.repeat = ? AND a.state = ?",
      run.case_id, run.slot.kind, run.slot.variant, run.slot.repeat, v1::STATE_LOST);
  if (attempt.run_id == 0) {
    attempt.run_id = c.Insert(
        "INSERT INTO runs (job_id, case_id, kind, variant_index, variant, repeat, stage, "
        "workspace, source, command) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        run.job_id, run.case_id, run.slot.kind, run.slot.variant, run.variant, run.slot.repeat,
        run.stage, run.workspace, run.source, run.command);
  }
  attempt.number = c.Int("SELECT count(*) + 1 FROM attempts WHERE run_id = ?", attempt.run_id);
  attempt.attempt_id = c.Insert(
      "INSERT INTO attempts (run_id, number, lane_id, state, started_at) VALUES (?, ?, ?, ?, ?)",
      attempt.run_id, attempt.number, run.lane_id, v1::STATE_RUNNING, now);
  if (attempt.number > 1)
    c.Exec("UPDATE runs SET command = ? WHERE id = ?", run.command, attempt.run_id);
  c.Exec("UPDATE runs SET attempt_id = ? WHERE id = ?", attempt.attempt_id, attempt.run_id);
  for (const auto& [rank, token] : tokens) {
    const int64_t id = c.Insert("INSERT INTO tasks (attempt_id, node_rank, token) VALUES (?, ?, ?)",
                                attempt.attempt_id, rank, token);
    attempt.tasks.push_back({id, rank, token});
  }
  return attempt;
}

void SetFirstPort(Connection& c, int64_t attempt_id, int port) {
  c.Exec("UPDATE attempts SET first_port = ? WHERE id = ?", port, attempt_id);
}

void EndTask(Connection& c, int64_t task_id, const disk::TaskEnd& end, const std::string& log_tail,
             const std::optional<v1::Outcome>& success) {
  c.Exec(
      "UPDATE tasks SET ending = ?, exit_code = ?, wall_ns = ?, log_tail = ?, success = ? "
      "WHERE id = ?",
      end, end.has_exit_code() ? std::optional(end.exit_code()) : std::nullopt,
      end.has_wall_ns() ? std::optional(end.wall_ns()) : std::nullopt, Bytes{log_tail}, success,
      task_id);
}

std::optional<v1::Outcome> GetSuccess(Connection& c, int64_t task_id) {
  Rows rows = c.Query("SELECT success FROM tasks WHERE id = ? AND success IS NOT NULL", task_id);
  if (!rows.Next()) return std::nullopt;
  v1::Outcome success;
  rows.Into(success);
  return success;
}

void EndAttempt(Connection& c, int64_t attempt_id, const AttemptEnd& end, int64_t now) {
  c.Exec(
      "UPDATE attempts SET state = ?, reason = ?, doubts = ?, disturbances = ?, blamed_rank = ?, "
      "set_aside = ?, finished_at = ? WHERE id = ?",
      end.state, end.reason, JoinDoubts(end.doubts), absl::StrJoin(end.disturbances, "\n"),
      end.blamed_rank, end.set_aside, now, attempt_id);
}

std::vector<AttemptRecord> AttemptsOfLane(Connection& c, int64_t lane_id) {
  std::vector<AttemptRecord> attempts;
  Rows rows = c.Query(absl::StrCat(kSelectAttempts, "WHERE a.lane_id = ? ORDER BY a.id"), lane_id);
  while (rows.Next()) attempts.push_back(ReadAttemptRecord(c, rows));
  return attempts;
}

std::optional<AttemptRecord> FindFailedStage(Connection& c, int64_t job_id,
                                             const std::string& agent_id,
                                             const std::string& workspace) {
  static_assert(v1::RUN_KIND_PREPARE == 1, "The partial index needs the kind as a literal.");
  return FirstAttemptRecord(
      c, c.Query(absl::StrCat(
                     kSelectAttempts,
                     "JOIN lane_nodes n ON n.lane_id = a.lane_id AND n.node_rank = a.blamed_rank "
                     "WHERE r.kind = 1 AND r.job_id = ? AND r.workspace = ? AND n.agent_id = ? "
                     "AND a.state IN (?, ?)"),
                 job_id, workspace, agent_id, v1::STATE_FAILED, v1::STATE_TIMED_OUT));
}

std::optional<AttemptRecord> FindAttempt(Connection& c, int64_t run_id, int number) {
  return FirstAttemptRecord(
      c, c.Query(absl::StrCat(kSelectAttempts,
                              "WHERE r.id = ? AND ? IN (0, a.number) ORDER BY a.id DESC"),
                 run_id, number));
}

std::vector<std::string> SplitLines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

}  // namespace benchlane::db
