#pragma once

#include <sys/types.h>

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

// Runs `argv` to its end. NOT_FOUND if there is no such program. Past `timeout` its process group
// is killed and the result is DEADLINE_EXCEEDED, even if the process is stuck in the kernel.
absl::StatusOr<ProcessOutput> RunProcess(const std::vector<std::string>& argv,
                                         const Environment& environment, absl::Duration timeout);

// Time on a clock that nobody can set, from an arbitrary start.
absl::Duration Monotonic();

}  // namespace benchlane
