#pragma once

#include "agent/supervisor/task_folder.h"

namespace benchlane::agent {

// Kills what is left of a task whose supervisor died, its container included, and updates the
// folder's `stuck` file. False while any process survives.
bool KillOrphans(const TaskFolder& task);

}  // namespace benchlane::agent
