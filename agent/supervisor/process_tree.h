#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace benchlane::agent {

// Every process below this one. For a subreaper that includes those that made themselves daemons.
std::vector<pid_t> Descendants();

// The same for one who asks again and again: it reads only the processes that are new.
class DescendantList {
 public:
  // `known` are all that there are now, with parents before their children.
  explicit DescendantList(std::vector<pid_t> known = {}) : members_(std::move(known)) {}

  // Parents come before their children.
  const std::vector<pid_t>& Update();

 private:
  std::vector<pid_t> members_;
  // Sorted. Absent before the first update.
  std::optional<std::vector<pid_t>> strangers_;
};

// The processes that were started with this "NAME=folder" in their environment, or with a folder
// inside that: the only trace of a task's tree once its supervisor has been killed.
std::vector<pid_t> ProcessesWith(const std::string& assignment);

// The signal that lets the process finish what it writes: SIGINT if it catches that and not
// SIGTERM, as Python does, and else SIGTERM.
int GentlestSignal(pid_t pid);

// "process 12 (python), which a run left behind, cannot be killed".
std::string DescribeSurvivors(const std::vector<pid_t>& pids);

}  // namespace benchlane::agent
