#pragma once

#include <string>
#include <vector>

#include "db/attempts.h"
#include "server/coordinator/state.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

struct ReparsedAttempt {
  // False if the run failed for more than its metrics. Nothing else is set then.
  bool commands_succeeded = false;
  // The built-in ones too.
  std::vector<metrics::MetricValue> metrics;
  // Of the new rules.
  std::vector<v1::Doubt> doubts;
};

// Reads the stored logs and artifacts of an attempt on the lane under `lane.spec`'s rules.
// FAILED_PRECONDITION for what would have failed the run, had these been its rules.
absl::StatusOr<ReparsedAttempt> ReparseAttempt(DataFolder& data, const Lane& lane,
                                               const db::AttemptRecord& attempt);

}  // namespace benchlane::server
