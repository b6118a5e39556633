#pragma once

#include <string>
#include <vector>

#include "benchlane/disk/records.pb.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// The first argument of the agent's program in a container; the task's folder follows.
inline constexpr char kInsideArgument[] = "supervise-inside";

// The engine's command that starts the launch's container with that program in it. The container
// shares the host's processes, network and shared memory, and gets this process's limits. Of all
// that the job says, only the paths of mounts are among the words.
std::vector<std::string> RunWords(const disk::Launch& launch, const fs::path& task_folder);

}  // namespace benchlane::agent
