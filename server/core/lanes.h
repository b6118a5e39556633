#pragma once

#include <string>
#include <vector>

#include "db/outputs.h"
#include "server/core/books.h"

// What happens to cases and their lanes. Each function is one event, inside a Change.
namespace benchlane::server {

// A task's end, judged and with its outputs stored.
struct TaskReport {
  db::AttemptEnd end;
  std::vector<db::Output> outputs;
  std::vector<analysis::MetricValue> metrics;
  // For a workdir.
  std::optional<v1::Source> source;
  bool workspace_missing = false;
};

// These two may remove `lane` from the books.
void EndTask(Change& change, AgentBook& agent, Lane& lane, const TaskReport& report);
// Gives the lane up after a fault. Its case waits again, or fails if it has lost too many.
void LoseLane(Change& change, AgentBook& agent, Lane& lane, const std::string& reason);

void LoseAllLanes(Change& change, AgentBook& agent, const std::string& reason);

// Ends the job's waiting cases now. The others end when their agents have stopped them.
void CancelJob(Change& change, int64_t job_id);

// Gives every idle lane of the touched agents its next run, and every case that fits a lane. Every
// change ends with this.
void Settle(Change& change);

}  // namespace benchlane::server
