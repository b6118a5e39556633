#include "db/file_uses.h"

#include "absl/strings/str_cat.h"
#include "benchlane/v1/model.pb.h"
#include "db/jobs.h"
#include "db/joins.h"
#include "db/page.h"

namespace benchlane::db {

std::map<std::string, SourceUsers> ListSourcesInUse(Connection& c) {
  std::map<std::string, SourceUsers> sources;
  for (Rows row = c.Query("SELECT id, source, baseline FROM jobs WHERE NOT pruned ORDER BY id");
       row.Next();) {
    const int64_t id = row.Int();
    for (int column = 0; column < 2; ++column) {
      v1::Source source;
      row.Into(source);
      if (source.manifest().empty()) continue;
      std::vector<int64_t>& jobs = sources[source.manifest()].jobs;
      if (jobs.empty() || jobs.back() != id) jobs.push_back(id);
    }
  }
  for (Rows row = c.Query("SELECT manifest, name FROM schedules WHERE manifest != ''");
       row.Next();) {
    SourceUsers& users = sources[row.Text()];
    users.schedules.push_back(row.Text());
  }
  return sources;
}

void ForEachOutputBlob(Connection& c, absl::FunctionRef<void(int64_t, const std::string&)> visit) {
  for (Rows rows = c.Query("SELECT task_id, hash FROM outputs WHERE content IS NULL");
       rows.Next();) {
    const int64_t task_id = rows.Int();
    visit(task_id, rows.Text());
  }
}

bool IsSpoolSpent(Connection& c, int64_t task_id) {
  return c.Int(
             absl::StrCat("SELECT j.pruned OR EXISTS (SELECT 1 FROM outputs WHERE task_id = t.id)",
                          kJobsAndTasks, "WHERE t.id = ?"),
             task_id) != 0;
}

void AddLooseFile(Connection& c, const LooseFile& file) {
  c.Exec("REPLACE INTO loose_files VALUES (?, ?, ?)", file.kind, file.name, file.uploaded_at);
}

std::vector<LooseFile> ListLooseFiles(Connection& c, int64_t uploaded_by) {
  std::vector<LooseFile> files;
  Rows row =
      c.Query("SELECT kind, name, uploaded_at FROM loose_files WHERE uploaded_at <= max(?, 0)",
              uploaded_by);
  while (row.Next()) files.push_back({row.As<LooseFile::Kind>(), row.Text(), row.Int()});
  return files;
}

void ForgetLooseFile(Connection& c, const LooseFile& file) {
  c.Exec("DELETE FROM loose_files WHERE kind = ? AND name = ?", file.kind, file.name);
}

std::vector<int64_t> ListPrunableJobs(Connection& c, int64_t finished_by) {
  return ReadIds(
      c.Query("SELECT id FROM jobs WHERE NOT pruned AND finished_at <= ? "
              "AND id NOT IN (SELECT job_id FROM tags)",
              finished_by));
}

std::vector<int64_t> TasksOfJob(Connection& c, int64_t job_id) {
  return ReadIds(c.Query(absl::StrCat("SELECT t.id", kJobsAndTasks, "WHERE j.id = ?"), job_id));
}

std::vector<int64_t> ListHalfPrunedTasks(Connection& c) {
  return ReadIds(c.Query(absl::StrCat("SELECT t.id", kJobsAndTasks,
                                      "WHERE j.pruned AND t.id IN (SELECT task_id FROM outputs)")));
}

int64_t SizeOfSmallOutputs(Connection& c, int64_t task_id) {
  return c.Int("SELECT sum(length(content)) FROM outputs WHERE task_id = ?", task_id);
}

void MarkJobPruned(Connection& c, int64_t job_id) {
  const v1::Job job = GetJob(c, job_id).value_or(v1::Job());
  for (const v1::Source& source : {job.source(), job.baseline()}) {
    if (!source.manifest().empty()) AddLooseFile(c, {LooseFile::kManifest, source.manifest()});
  }
  c.Exec("UPDATE jobs SET pruned = 1 WHERE id = ?", job_id);
}

bool PruneTask(Connection& c, int64_t task_id) {
  const std::string few =
      "rowid IN (SELECT rowid FROM outputs WHERE task_id = ? ORDER BY name LIMIT 8)";
  c.Exec("REPLACE INTO loose_files SELECT ?, hash, 0 FROM outputs WHERE content IS NULL AND " + few,
         LooseFile::kBlob, task_id);
  c.Exec("DELETE FROM outputs WHERE " + few, task_id);
  c.Exec("UPDATE tasks SET log_tail = NULL WHERE length(log_tail) AND id = ?", task_id);
  return c.Int("SELECT 1 FROM outputs WHERE task_id = ?", task_id) != 0;
}

std::set<std::string> WorkspacesOfJob(Connection& c, int64_t job_id) {
  std::set<std::string> keys;
  Rows rows = c.Query("SELECT DISTINCT workspace FROM runs WHERE job_id = ?", job_id);
  while (rows.Next()) keys.insert(rows.Text());
  return keys;
}

int64_t SpareUsedWorkspaces(Connection& c, std::set<std::string>& keys,
                            const std::set<int64_t>& pruned_jobs, int64_t after_run) {
  if (keys.empty()) return after_run;
  // A pruned job that shipped no folder can still be resumed.
  for (Rows row = c.Query("SELECT DISTINCT r.workspace, j.id, j.pruned, j.source FROM runs r "
                          "JOIN jobs j ON j.id = r.job_id WHERE r.id > ?",
                          after_run);
       row.Next();) {
    const auto key = keys.find(row.Text());
    if (key == keys.end()) continue;
    const bool to_be_pruned = pruned_jobs.contains(row.Int());
    const bool pruned = row.As<bool>() || to_be_pruned;
    v1::Source source;
    row.Into(source);
    if (!pruned || source.manifest().empty()) keys.erase(key);
  }
  return c.Int("SELECT max(id) FROM runs");
}

void PurgeWorkspaces(Connection& c, const std::set<std::string>& keys) {
  if (keys.empty()) return;
  for (const std::string& key : keys) c.Exec("REPLACE INTO purged_workspaces VALUES (?)", key);
  c.Exec("DELETE FROM workspaces WHERE key IN purged_workspaces");
  NotePurge(c);
}

bool IsWorkspacePurged(Connection& c, const std::string& key) {
  return c.Int("SELECT 1 FROM purged_workspaces WHERE key = ?", key) != 0;
}

void ReviveWorkspace(Connection& c, const std::string& key) {
  c.Exec("DELETE FROM purged_workspaces WHERE key = ?", key);
}

int64_t CountPurges(Connection& c) { return c.Int("SELECT value FROM meta WHERE key = 'purges'"); }

void NotePurge(Connection& c) { c.Exec("UPDATE meta SET value = value + 1 WHERE key = 'purges'"); }

}  // namespace benchlane::db
