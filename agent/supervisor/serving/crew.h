#pragma once

#include <optional>
#include <string>

#include "agent/supervisor/command.h"
#include "agent/supervisor/serving/cores.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// A service and the commands that run beside it, as children of this process. Each has a shell of
// its own, in which `setup` runs first. An error's message says why the run fails, and ABORTED
// means that the service is the cause.
class Crew {
 public:
  explicit Crew(CoreShares cores);

  // Returns once its `setup` is done.
  absl::Status StartService(const disk::Launch& launch, int output, int variables,
                            absl::Duration deadline);

  // Waits so long, unless the service ends.
  absl::Status Pause(absl::Duration span);

  struct Sinks {
    // What `setup` prints, and what the command does.
    ByteSink setup, command;
    int variables = -1;
  };
  // Returns "" if it succeeded, or else how it ended. What it leaves in its process group is
  // killed.
  absl::StatusOr<std::string> Run(const disk::Launch& launch, const Sinks& sinks,
                                  absl::Duration deadline = absl::InfiniteDuration());

 private:
  // Until a child ends, one of these can be read, or the deadline.
  absl::Status Await(int first, int second, absl::Duration deadline);
  absl::StatusOr<std::string> Follow(Child& child, const Sinks& sinks, absl::Duration deadline);

  const CoreShares cores_;
  Fd signals_;
  pid_t service_ = 0;
};

}  // namespace benchlane::agent
