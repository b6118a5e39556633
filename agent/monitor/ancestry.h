#pragma once

#include "benchlane/watch/watch.pb.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// Whether the process ids in `proc`, a /proc, are the host's, which are the ones that drivers give.
bool HasHostPids(const fs::path& proc);

// Fills in who a driver's process is and which tasks it descends from. It stays untraced if it is
// ending, if one of its ancestors cannot be read, or if its id may mean another process here.
void TraceProcess(const fs::path& proc, bool host_pids, watch::Process& process);

// For a PID namespace, where drivers' ids may mean nothing: sets each table's `could_be_ours`. A
// process on a device has one open, so no more can be ours than our tasks have such processes.
void CountOurUntraced(const fs::path& proc, watch::Sweep& sweep);

}  // namespace benchlane::agent
