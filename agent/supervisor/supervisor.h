#pragma once

#include "absl/time/time.h"
#include "agent/supervisor/task_folder.h"
#include "benchlane/v1/agent_service.pb.h"

namespace benchlane::agent {

// A supervisor's first argument; the task's folder follows.
inline constexpr char kSuperviseArgument[] = "supervise";
// Its name in `ps`. With that folder, it shows which task a process descends from.
inline constexpr char kSupervisorName[] = "benchlane-super";

// Where a supervisor finds its control pipe.
inline constexpr int kControlFd = 3;

// A descriptor that stops the task when written to, and polls as POLLERR once its supervisor has
// ended. Not valid if no supervisor lives.
Fd ConnectToSupervisor(const TaskFolder& folder);

// The reason of a run whose supervisor got SIGTERM.
inline constexpr char kToldToEnd[] = "its supervisor was told to end, as at a shutdown";

// Tells the agent when the command began, by the monotonic clock.
void NoteBeginning(const TaskFolder& folder, const v1::TaskSpec& spec, absl::Duration when,
                   int64_t setup_bytes);

// The supervisor's whole life: it runs the command, keeps its log, owns its timeouts, ends every
// process that it left behind and writes the outcome. Returns the exit code.
int Supervise(const TaskFolder& folder);

}  // namespace benchlane::agent
