#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/outputs.h"
#include "server/core/books.h"
#include "server/core/judge.h"

// The life of one attempt on a lane's nodes, inside a Change.
namespace benchlane::server {

// A task's end, judged and with its outputs stored.
struct TaskReport {
  disk::TaskEnd end;
  // Kept where it did not succeed.
  std::string log_tail;
  std::vector<db::Output> outputs;
  std::vector<analysis::MetricValue> metrics;
  v1::Telemetry telemetry;
  std::vector<v1::Profile> profiles;
  // For a workdir.
  std::optional<v1::Source> source;
  bool workspace_missing = false;
  // If the command succeeded: what it takes to read its output again.
  std::optional<v1::Outcome> success;
};

WorkspaceState WorkspaceOf(Change& change, const Lane& lane, int variant);

void StartAttempt(Change& change, Lane& lane, const db::RunSlot& slot);

// Lets the nodes start, now that all are ready.
void OpenRendezvous(Change& change, Lane& lane, int first_port);

void RecordTask(Change& change, Lane& lane, int node_rank, const TaskReport& report);

// Empty while any of the attempt's tasks runs.
std::vector<EndedNode> EndedNodes(const Books& books, const Lane& lane);

// Records the attempt's end, which leaves the lane idle. Tasks that still run are given up.
db::AttemptRecord CloseAttempt(Change& change, Lane& lane, const db::AttemptEnd& end);

}  // namespace benchlane::server
