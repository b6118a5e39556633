#pragma once

#include <optional>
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

// Those that ended with only their uploads for a log.
std::vector<int64_t> ListLostTasks(Connection& c);

void ForEachOutput(Connection& c,
                   absl::FunctionRef<void(int64_t job_id, int64_t run_id, const Output&)> visit);

}  // namespace benchlane::db
