#pragma once

#include <sys/types.h>

#include "absl/time/time.h"
#include "agent/supervisor/task_folder.h"

namespace benchlane::agent {

// Starts supervisors by way of a small process that only forks them. The agent has threads and so
// cannot fork one itself, and loading the program anew costs more than all else in a short task.
// That process is started when it is needed, and ends with the agent. Supervisors outlive both.
class Spawner {
 public:
  // For a folder that holds its launch file. All folders' paths are equally long.
  absl::Status Start(const TaskFolder& folder);
  // Ends that process if it has long been unused, so that an idle agent stays small.
  void Rest();

 private:
  absl::Status StartProcess(size_t path_bytes);
  void EndProcess();

  pid_t pid_ = 0;
  Fd socket_;
  absl::Duration last_used_;
};

// That process's whole life. Each supervisor writes its folder over `argument`, which is part of
// the command line. Returns the exit code.
int ServeSpawns(char* argument);

}  // namespace benchlane::agent
