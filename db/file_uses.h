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

// The task and the hash of each log and artifact that is in the blob store.
void ForEachOutputBlob(Connection& c, absl::FunctionRef<void(int64_t, const std::string&)> visit);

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

std::vector<int64_t> TasksOfJob(Connection& c, int64_t job_id);
// Those of pruned jobs that PruneTask has not yet dealt with.
std::vector<int64_t> ListHalfPrunedTasks(Connection& c);
// The size of those of its logs and artifacts that are in the database.
int64_t SizeOfSmallOutputs(Connection& c, int64_t task_id);

// Marks a finished job as pruned, and makes its sources loose. Each of its tasks is to follow.
void MarkJobPruned(Connection& c, int64_t job_id);
// Drops a few of the task's logs and artifacts, and makes their files loose. True if more are left.
bool PruneTask(Connection& c, int64_t task_id);

// The keys of the workspaces that the job's runs used.
std::set<std::string> WorkspacesOfJob(Connection& c, int64_t job_id);
// Takes out of `keys` those that a run after this one may still need, were these jobs pruned too.
// Returns the last run that it saw.
int64_t SpareUsedWorkspaces(Connection& c, std::set<std::string>& keys,
                            const std::set<int64_t>& pruned_jobs = {}, int64_t after_run = 0);
// Has agents drop them.
void PurgeWorkspaces(Connection& c, const std::set<std::string>& keys);
bool IsWorkspacePurged(Connection& c, const std::string& key);
// A lane is about to use the key.
void ReviveWorkspace(Connection& c, const std::string& key);

// How often sources have been removed.
int64_t CountPurges(Connection& c);
void NotePurge(Connection& c);

}  // namespace benchlane::db
