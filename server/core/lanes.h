#pragma once

#include <string>

#include "server/core/attempts.h"

// What happens to cases and their lanes. Each function is one event, inside a Change, and may take
// lanes out of the books.
namespace benchlane::server {

// The lane's attempt ends with its last task.
void EndTask(Change& change, Lane& lane, int node_rank, const TaskReport& report);

// Gives the agent's lanes up after a fault. Their cases wait again, or fail if they have lost too
// many.
void LoseAllLanes(Change& change, AgentBook& agent, const std::string& reason);

// Ends the job's waiting cases now. The others end when their agents have stopped them.
void CancelJob(Change& change, int64_t job_id);

// Gives every idle lane of the touched agents its next run, and every case that fits a lane. Every
// change ends with this.
void Settle(Change& change);

}  // namespace benchlane::server
