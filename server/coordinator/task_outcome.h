#pragma once

#include <vector>

#include "benchlane/v1/agent_service.pb.h"
#include "db/attempts.h"

// From how processes ended to the states of their tasks and their attempt.
namespace benchlane::server {

disk::TaskEnd OutcomeOfTask(const v1::Outcome& outcome, const v1::Telemetry& telemetry,
                            const v1::Command& command);

// Adds a doubt in one short line, unless the task has many already.
void AddDoubt(v1::Doubt::Kind kind, absl::string_view text, disk::TaskEnd& end);

struct EndedNode {
  int rank = 0;
  // Names the node in reasons and notes. Empty on a lane of one.
  std::string label;
  // The run has no result without this node's metrics.
  bool gives_metrics = false;
  disk::TaskEnd end;
};

// A fault on any node goes before a failure, which it may have caused.
db::AttemptEnd OutcomeOfAttempt(const std::vector<EndedNode>& nodes);

// Whether interference may have changed the attempt's value or made it fail. It never looks at the
// value.
bool IsSpoiled(const db::AttemptEnd& attempt, const std::vector<EndedNode>& nodes);

}  // namespace benchlane::server
