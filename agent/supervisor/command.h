#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "benchlane/disk/records.pb.h"
#include "lib/base/file.h"

namespace benchlane::agent {

inline bool UsesAccelerators(const v1::TaskSpec& spec) {
  return !spec.devices().empty() && spec.devices(0).vendor() != "cpu";
}

struct Child {
  pid_t pid = 0;
  // Its standard output and error, in one pipe. A file would be cut short by `> /dev/stdout`.
  Fd output;
  // It sends a byte when `setup` is done and waits for one back, so the clock is read before the
  // command begins however busy the machine is.
  Fd handshake;
};

// Starts the task's command. Only for a process with a single thread.
absl::StatusOr<Child> StartCommand(const disk::Launch& launch);

}  // namespace benchlane::agent
