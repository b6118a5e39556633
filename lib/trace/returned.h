#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"
#include "lib/analysis/metrics.h"

namespace benchlane::trace {

struct ReturnedTraces {
  // Each is at most 1 MiB when serialized.
  std::vector<v1::Profile> profiles;
  // Their figures. Every name starts with "profile_".
  std::vector<analysis::MetricValue> metrics;
  // What a user should know, such as that there was no trace or that one was damaged.
  std::vector<std::string> notes;
};

// Analyses the traces among one node's artifacts of a profile run. `left_out` names the files that
// could not be brought back. A node that does not `give_metrics` gets none, and need not have a
// trace. An error means only that a file could not be read; nothing in a file's content causes one.
absl::StatusOr<ReturnedTraces> ReadReturnedTraces(const std::vector<analysis::ReturnedFile>& files,
                                                  const std::vector<std::string>& left_out = {},
                                                  bool give_metrics = true);

}  // namespace benchlane::trace
