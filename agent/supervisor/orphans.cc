#include "agent/supervisor/orphans.h"

#include <unistd.h>

#include <csignal>

#include "absl/time/clock.h"
#include "agent/containers/engines.h"
#include "agent/supervisor/process_tree.h"

namespace benchlane::agent {

bool KillOrphans(const TaskFolder& task) {
  RemoveContainer(ReadMessage<disk::Launch>(task.launch()).value_or(disk::Launch()).container());
  std::vector<pid_t> orphans;
  for (int round = 0; round < 50; ++round) {
    orphans = ProcessesWith("BENCHLANE_OUT=" + task.out().native());
    if (orphans.empty()) {
      unlink(task.stuck().c_str());
      return true;
    }
    for (const pid_t pid : orphans) kill(pid, SIGKILL);
    absl::SleepFor(absl::Milliseconds(100));
  }
  ReplaceFile(task.stuck(), DescribeSurvivors(orphans)).IgnoreError();
  return false;
}

}  // namespace benchlane::agent
