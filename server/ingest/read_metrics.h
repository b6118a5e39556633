#pragma once

#include "server/coordinator/coordinator.h"

namespace benchlane::server {

std::vector<v1::MetricRule> RulesOfNode(const ActiveTask& task);

// Whether some of those look in the log, and take all that follows `setup` as one text.
bool ScansLogWhole(const ActiveTask& task);

// What the rules of the task's node find in its output.
absl::StatusOr<metrics::MetricSet> ReadNodeMetrics(const ActiveTask& task,
                                                   const v1::Outcome& outcome,
                                                   metrics::RunOutput output);

// Reads the metrics of a task that succeeded and, for a profile run, its traces. A metric that is
// missing or unreadable fails the task, unless it is a profile run.
absl::Status AddMetricsAndTraces(const ActiveTask& task, const v1::Outcome& outcome,
                                 const metrics::RunOutput& output, TaskResult& result);

}  // namespace benchlane::server
