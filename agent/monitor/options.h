#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace benchlane::agent {

// What may be on a device that is handed out.
struct Tolerance {
  // By name, as `ps -o comm` shows it or in full.
  std::vector<std::string> processes;
  // Beside those processes' own. Absent: what is usual for the model.
  std::optional<int64_t> idle_memory_mb;
};

struct MonitorOptions {
  // Between two sweeps while a task runs or somebody watches.
  absl::Duration period = absl::Seconds(1);
  // How long a sweep may take.
  absl::Duration patience = absl::Seconds(10);
  Tolerance tolerance;

  // Without persistence mode a driver takes seconds to open each GPU.
  absl::Duration opening_patience() const { return 6 * patience; }
};

}  // namespace benchlane::agent
