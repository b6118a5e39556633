#pragma once

#include "agent/supervisor/task_run.h"

namespace benchlane::agent {

// For a launch that has a container: pulls its image, or starts it and stands between the agent and
// the supervisor inside. The container is gone when this returns.
v1::Outcome SuperviseContainer(const TaskFolder& folder, const disk::Launch& launch,
                               const sigset_t& signals, const TaskLogs& logs);

}  // namespace benchlane::agent
