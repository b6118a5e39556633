#include "db/outputs.h"

#include "absl/strings/str_cat.h"
#include "db/joins.h"

namespace benchlane::db {

void InsertOutput(Connection& c, int64_t task_id, const Output& output) {
  c.Exec("INSERT INTO outputs VALUES (?, ?, ?, ?, ?)", task_id, Bytes{output.name}, output.size,
         output.hash, output.content ? std::optional(Bytes{*output.content}) : std::nullopt);
}

std::optional<Output> FindOutput(Connection& c, int64_t task_id, const std::string& name) {
  Rows rows = c.Query("SELECT size, hash, content FROM outputs WHERE task_id = ? AND name = ?",
                      task_id, Bytes{name});
  if (!rows.Next()) return std::nullopt;
  return Output{name, rows.Int(), rows.Text(), rows.OptionalText()};
}

std::vector<v1::Artifact> ListArtifacts(Connection& c, int64_t task_id) {
  std::vector<v1::Artifact> artifacts;
  Rows rows = c.Query(
      "SELECT name, size FROM outputs WHERE task_id = ? AND name != x'' ORDER BY name", task_id);
  while (rows.Next()) {
    artifacts.emplace_back().set_name(rows.Text());
    artifacts.back().set_size(rows.Int());
  }
  return artifacts;
}

bool IsTaskPruned(Connection& c, int64_t task_id) {
  return c.Int(absl::StrCat("SELECT j.pruned", kJobsAndTasks, "WHERE t.id = ?"), task_id) != 0;
}

std::vector<int64_t> ListLostTasks(Connection& c) {
  std::vector<int64_t> ids;
  Rows rows = c.Query(
      "SELECT t.id FROM attempts a JOIN tasks t ON t.attempt_id = a.id WHERE a.state != ? "
      "AND NOT EXISTS (SELECT 1 FROM outputs WHERE task_id = t.id)",
      v1::STATE_RUNNING);
  while (rows.Next()) ids.push_back(rows.Int());
  return ids;
}

void ForEachOutput(Connection& c,
                   absl::FunctionRef<void(int64_t job_id, int64_t run_id, const Output&)> visit) {
  Rows row = c.Query(absl::StrCat("SELECT j.id, r.id, o.name, o.size, o.hash, o.content",
                                  kJobsAndTasks, "JOIN outputs o ON o.task_id = t.id"));
  while (row.Next()) {
    const int64_t job_id = row.Int();
    const int64_t run_id = row.Int();
    visit(job_id, run_id, {row.Text(), row.Int(), row.Text(), row.OptionalText()});
  }
}

}  // namespace benchlane::db
