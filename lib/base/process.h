#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/base/file.h"

namespace benchlane {

using Environment = std::map<std::string, std::string>;

Environment CurrentEnvironment();

// The variable's value, or "" if it is unset.
std::string GetEnv(const char* name);

std::string HostName();

// The file of the running program.
fs::path ProgramPath();

// Pointers to `strings` and a final null, as exec(3) takes them.
std::vector<char*> CStrings(const std::vector<std::string>& strings);

// "NAME=value" for each variable.
std::vector<std::string> Assignments(const Environment& environment);

// Starts `argv`, looked up on this process's PATH, in a session of its own and with default signal
// handling. The child's descriptor i is `fds[i]`, or /dev/null for -1. The caller reaps it.
absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& argv, const Environment& environment,
                            const std::vector<int>& fds);

struct ProcessOutput {
  // 128 plus the signal, if one ended it.
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Says whether whoever asked for some work has gone. It is called often, and must be quick.
using Abandoned = std::function<bool()>;

// When to give up on a process before its timeout.
struct Patience {
  // The longest that it may print nothing.
  absl::Duration silence = absl::InfiniteDuration();
  Abandoned abandoned;
};

// Runs `argv` to its end. NOT_FOUND if there is no such program. Past `timeout` or the silence its
// process group is ended and the result is DEADLINE_EXCEEDED, even if the process is stuck in the
// kernel. If it is abandoned the same is done, and the result is CANCELLED.
absl::StatusOr<ProcessOutput> RunProcess(const std::vector<std::string>& argv,
                                         const Environment& environment, absl::Duration timeout,
                                         const Patience& patience = {});

// Time on a clock that nobody can set, from an arbitrary start.
absl::Duration Monotonic();

}  // namespace benchlane
