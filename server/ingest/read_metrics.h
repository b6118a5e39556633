#pragma once

#include "server/coordinator/coordinator.h"

namespace benchlane::server {

// What the rules of the task's node find in its output.
absl::StatusOr<metrics::MetricSet> ReadNodeMetrics(const ActiveTask& task,
                                                   const v1::Outcome& outcome,
                                                   metrics::RunOutput output);

// Reads the metrics of a task that succeeded and, for a profile run, its traces. A metric that is
// missing or unreadable fails the task, unless it is a profile run.
absl::Status AddMetricsAndTraces(const ActiveTask& task, const v1::Outcome& outcome,
                                 const metrics::RunOutput& output, TaskResult& result);

}  // namespace benchlane::server
