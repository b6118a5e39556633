#pragma once

#include <vector>

#include "benchlane/v1/agent_service.pb.h"
#include "db/runs.h"
#include "lib/analysis/metrics.h"

namespace benchlane::server {

// An attempt's state and reason, from how its process ended.
db::AttemptEnd JudgeOutcome(const v1::Outcome& outcome, const v1::Command& command);

// Adds the metrics that every run has, with what `rules` say of them.
void AddBuiltInMetrics(const v1::Outcome& outcome, const std::vector<v1::MetricRule>& rules,
                       std::vector<analysis::MetricValue>& metrics);

}  // namespace benchlane::server
