// How long a command would have taken with its CPUs to itself. docs/statistics.md has the method.
#pragma once

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "agent/supervisor/cpus.h"
#include "agent/supervisor/tree_look.h"
#include "benchlane/v1/agent_service.pb.h"

namespace benchlane::agent {

class QuietClock {
 public:
  // `first` is a look at the command as it is about to begin.
  QuietClock(const TreeLook& first, std::function<Cpus(pid_t thread)> allowed);

  // `span` is the time since the last look in which the command was not paused.
  void Add(absl::Duration span, const TreeLook& look);
  // At the end of a pause. The kernel's counts are exact then, so the work is reckoned up.
  void Resume(const TreeLook& stopped);

  // `cpu_time` is the whole command's, of which the looks missed some. Sets all but `elapsed_ns`.
  absl::Duration Finish(absl::Duration cpu_time, v1::Turns& turns);

 private:
  struct Thread {
    ThreadTimes reckoned, latest;
    // Where it stands on the command's chain of work.
    absl::Duration position;
    bool waits = true;
    // It has waited for other threads since the last reckoning, and so starts from the foremost.
    bool has_joined = true;
    bool is_gone = false;

    absl::Duration Unreckoned() const { return latest.ran - reckoned.ran; }
  };

  void TakeTimes(const TreeLook& look);
  // How much of the work since the last reckoning may have run beside a busier thread's, and how
  // much was seen to.
  std::pair<absl::Duration, absl::Duration> WorkBesideOthers() const;
  void Reckon();

  const std::function<Cpus(pid_t)> allowed_;
  std::map<pid_t, Thread> threads_;
  // Each is 1 or 0, by the last look.
  double was_idle_ = 0, was_blocked_ = 0, was_overlapped_ = 0;
  absl::Duration idle_, blocked_, overlapped_;
  // Since the last reckoning, less what was idle.
  absl::Duration busy_span_;
  // The threads that worked at each look since then.
  std::vector<std::vector<pid_t>> workers_;
  // Up to it: the longest chain of work, and the time that the work takes on all its CPUs at once.
  absl::Duration chain_, least_;
  // How much longer the chain may be.
  absl::Duration unsure_;
  // Of all threads together.
  absl::Duration ran_, waited_;
};

}  // namespace benchlane::agent
