#pragma once

#include "lib/trace/nsight/database.h"
#include "lib/trace/recording.h"

namespace benchlane::trace {

// Records the device work in an export of Nsight Systems. Its other tables hold the environment and
// the program's output, and nothing of them is read.
absl::Status RecordNsightTables(ForeignDatabase& db, Recording& recording);

}  // namespace benchlane::trace
