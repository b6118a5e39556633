#pragma once

#include <csignal>

#include "agent/supervisor/task_folder.h"
#include "benchlane/disk/records.pb.h"

namespace benchlane::agent {

// The whole of a task that pulls an image. The engine's progress goes to `log`, and the outcome has
// the digest among its facts.
v1::Outcome PullImage(const TaskFolder& folder, const disk::Launch& launch, const sigset_t& signals,
                      const Fd& log);

}  // namespace benchlane::agent
