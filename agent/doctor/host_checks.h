// `root` holds the machine's /sys, /proc and /dev.
#pragma once

#include "agent/devices/check_result.h"
#include "lib/base/file.h"

namespace benchlane::agent {

// The CPUs' governor and turbo, swap and load.
void CheckHostNoise(const fs::path& root, int cpu_count, CheckResults& results);

// Whether this thread may open the accelerators' device files. Nothing if there are none.
void CheckDeviceFiles(const fs::path& root, const std::string& user, CheckResults& results);

// Whether the folder, or the one that it would be made in, can be written and has room.
void CheckStateFolder(const fs::path& state, CheckResults& results);

}  // namespace benchlane::agent
