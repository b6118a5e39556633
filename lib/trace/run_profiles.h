#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/profile.pb.h"
#include "lib/metrics/metrics.h"
#include "lib/trace/read_options.h"

namespace benchlane::trace {

struct RunProfiles {
  // Each is at most 1 MiB when serialized.
  std::vector<v1::Profile> profiles;
  // Their figures. Every name starts with "profile_".
  std::vector<metrics::MetricValue> metrics;
  // What a user should know, such as that there was no trace or that one was damaged.
  std::vector<std::string> notes;
  // The first of `notes` says that a trace could not be read.
  bool has_unread = false;
};

// Analyses the traces among one node's artifacts of a profile run. `left_out` names the files that
// could not be brought back. A node that does not `give_metrics` gets none, and need not have a
// trace. An error means only that a file could not be read; nothing in a file's content causes one.
absl::StatusOr<RunProfiles> ReadRunProfiles(const std::vector<metrics::ReturnedFile>& files,
                                            const std::vector<std::string>& left_out = {},
                                            bool give_metrics = true,
                                            const ReadOptions& options = {});

}  // namespace benchlane::trace
