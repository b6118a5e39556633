#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "db/sqlite.h"

// Which of the data folder's files and of agents' workspaces are in use, and which may go.
namespace benchlane::db {

struct SourceUsers {
  std::vector<int64_t> jobs;
  std::vector<std::string> schedules;

  void Add(const SourceUsers& more) {
    jobs.insert(jobs.end(), more.jobs.begin(), more.jobs.end());
    schedules.insert(schedules.end(), more.schedules.begin(), more.schedules.end());
  }
};
// By the hash of the manifest. Pruned jobs use none.
std::map<std::string, SourceUsers> ListSourcesInUse(Connection& c);

// The hashes of the logs and artifacts that are in the blob store.
void ForEachOutputBlob(Connection& c, absl::FunctionRef<void(const std::string&)> visit);

// Whether the task is known, and its uploads are spent: its outputs are stored, or were pruned.
bool IsSpoolSpent(Connection& c, int64_t task_id);

// A file that the database knows of, and that may have no use. Any other is never removed.
struct LooseFile {
  // A kManifest stands for the files that it lists too.
  enum Kind { kBlob = 0, kManifest = 1, kSpool = 2 };
  Kind kind = kBlob;
  // A hash, or the id of a task.
  std::string name;
  // Of a blob that no job has named yet. 0: a job had it, and let go.
  int64_t uploaded_at = 0;
};
void AddLooseFile(Connection& c, const LooseFile& file);
std::vector<LooseFile> ListLooseFiles(Connection& c, int64_t uploaded_by);
void ForgetLooseFile(Connection& c, const LooseFile& file);

// Those without a tag that finished at or before that time, and are not pruned yet.
std::vector<int64_t> ListPrunableJobs(Connection& c, int64_t finished_by);

// Drops a finished job's logs and artifacts, makes its files loose and marks it as pruned. Returns
// the size of the outputs that were in the database.
int64_t PruneJob(Connection& c, int64_t job_id);

// The keys of the workspaces that the job's runs used.
std::set<std::string> WorkspacesOfJob(Connection& c, int64_t job_id);
// Has agents drop those of these workspaces that no job can still need.
void PurgeUnusedWorkspaces(Connection& c, std::set<std::string> keys);
bool IsWorkspacePurged(Connection& c, const std::string& key);
// A lane is about to use the key.
void ReviveWorkspace(Connection& c, const std::string& key);

// How often sources have been removed.
int64_t CountPurges(Connection& c);
void NotePurge(Connection& c);

}  // namespace benchlane::db
