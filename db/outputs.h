#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "benchlane/v1/model.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// A task's log or one of its artifacts.
struct Output {
  // Empty for the log.
  std::string name;
  int64_t size = 0;
  std::string hash;
  // Absent: it is in the blob store.
  std::optional<std::string> content;
};

void InsertOutput(Connection& c, int64_t task_id, const Output& output);
std::optional<Output> FindOutput(Connection& c, int64_t task_id, const std::string& name);
std::vector<v1::Artifact> ListArtifacts(Connection& c, int64_t task_id);

// Whether the job of this task was pruned.
bool IsTaskPruned(Connection& c, int64_t task_id);

// Whether the task's uploads are still needed: it runs, or was lost and has only them for a log.
// Not if its job finished at or before `finished_by`.
bool NeedsSpool(Connection& c, int64_t task_id, int64_t finished_by);

// Those that ended with only their uploads for a log.
std::vector<int64_t> ListLostTasks(Connection& c);

// What must stay in the blob store.
struct References {
  std::set<std::string> outputs;
  std::set<std::string> manifests;
};

// Leaves out the jobs that finished at or before `finished_by`.
References ListReferences(Connection& c, int64_t finished_by);

struct Prunable {
  int64_t jobs = 0;
  // Of the outputs that are stored in the database.
  int64_t bytes = 0;
};
Prunable CountPrunable(Connection& c, int64_t finished_by);
void PruneJobs(Connection& c, int64_t finished_by);

}  // namespace benchlane::db
