#pragma once

#include "server/core/coordinator.h"

namespace benchlane::server {

// What the rules of the task's node find in its output.
absl::StatusOr<analysis::Reading> ReadNodeMetrics(const ActiveTask& task,
                                                  const v1::Outcome& outcome,
                                                  const analysis::RunOutput& output);

// Reads the metrics of a task that succeeded and, for a profile run, its traces. A metric that is
// missing or unreadable fails the task, unless it is a profile run.
absl::Status AddFindings(const ActiveTask& task, const v1::Outcome& outcome,
                         const analysis::RunOutput& output, TaskReport& report);

}  // namespace benchlane::server
