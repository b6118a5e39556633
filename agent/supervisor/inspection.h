#pragma once

#include "absl/time/time.h"
#include "benchlane/disk/records.pb.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// Once a run's processes have ended and been counted: adds the facts of its software to the
// outcome, and fails it if it measured code other than its source's. It works as the command's
// user. `after_setup` is StartChild's `variables`, and `started` a time before `setup`.
void InspectRun(const disk::Launch& launch, const Fd& after_setup, absl::Time started,
                v1::Outcome& outcome);

}  // namespace benchlane::agent
