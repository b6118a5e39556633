#pragma once

#include <sys/types.h>

#include "absl/functional/function_ref.h"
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

// For good. False, with `errno`, if it fails.
bool BecomeUser(const disk::Launch::User& user);

// Where a child has its end of `handshake`, and the file for its variables. High enough that no
// script picks them.
inline constexpr int kHandshakeFd = 217;
inline constexpr int kVariablesFd = 218;

// A pipe that the launch's user may open again as /dev/stdout, and whose reading end does not
// block.
absl::StatusOr<std::pair<Fd, Fd>> MakeOutputPipe(const disk::Launch& launch);

// Forks a child in a session of its own, as the launch's user, which then calls `become` and does
// not return from it. Its shell writes its variables to the file `variables` after `setup`, as `env
// -0` does. That may be -1. So may `output`, and only then has the child a pipe. Only for a process
// with a single thread.
absl::StatusOr<Child> StartChild(const disk::Launch& launch, int output, int variables,
                                 absl::FunctionRef<void()> become);

// For such a child: runs `setup`, shakes hands, and turns into the command.
[[noreturn]] void BecomeCommand(const disk::Launch& launch);

// For such a child: says that it is ready, and waits until it may begin.
void ShakeHands();

}  // namespace benchlane::agent
