#include "db/outputs.h"

#include "absl/strings/str_cat.h"

namespace benchlane::db {
namespace {

constexpr char kJobsAndTasks[] =
    " FROM jobs j JOIN runs r ON r.job_id = j.id JOIN attempts a ON a.run_id = r.id "
    "JOIN tasks t ON t.attempt_id = a.id ";
constexpr char kPrunableJob[] = " WHERE NOT j.pruned AND j.finished_at <= ?";
constexpr char kKeptJob[] = " WHERE NOT j.pruned AND (j.finished_at IS NULL OR j.finished_at > ?)";

}  // namespace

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

bool NeedsSpool(Connection& c, int64_t task_id, int64_t finished_by) {
  return c.Int(absl::StrCat("SELECT NOT EXISTS (SELECT 1 FROM outputs WHERE task_id = t.id)",
                            kJobsAndTasks, kKeptJob, " AND t.id = ?"),
               finished_by, task_id) != 0;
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

References ListReferences(Connection& c, int64_t finished_by) {
  References references;
  for (Rows rows = c.Query(
           absl::StrCat("SELECT o.hash", kJobsAndTasks,
                        "JOIN outputs o ON o.task_id = t.id AND o.content IS NULL", kKeptJob),
           finished_by);
       rows.Next();) {
    references.outputs.insert(rows.Text());
  }
  for (Rows rows = c.Query(absl::StrCat("SELECT DISTINCT source, baseline FROM jobs j", kKeptJob),
                           finished_by);
       rows.Next();) {
    for (int column = 0; column < 2; ++column) {
      v1::Source source;
      rows.Into(source);
      if (!source.manifest().empty()) references.manifests.insert(source.manifest());
    }
  }
  for (Rows rows = c.Query("SELECT manifest FROM schedules WHERE manifest != ''"); rows.Next();) {
    references.manifests.insert(rows.Text());
  }
  return references;
}

Prunable CountPrunable(Connection& c, int64_t finished_by) {
  return {c.Int(absl::StrCat("SELECT count(*) FROM jobs j", kPrunableJob), finished_by),
          c.Int(absl::StrCat("SELECT sum(length(o.content))", kJobsAndTasks,
                             "JOIN outputs o ON o.task_id = t.id", kPrunableJob),
                finished_by)};
}

void PruneJobs(Connection& c, int64_t finished_by) {
  const std::string tasks = absl::StrCat("(SELECT t.id", kJobsAndTasks, kPrunableJob, ")");
  c.Exec("DELETE FROM outputs WHERE task_id IN " + tasks, finished_by);
  c.Exec("UPDATE tasks SET log_tail = NULL WHERE length(log_tail) AND id IN " + tasks, finished_by);
  c.Exec(absl::StrCat("UPDATE jobs AS j SET pruned = 1", kPrunableJob), finished_by);
}

}  // namespace benchlane::db
