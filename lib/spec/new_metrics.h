#pragma once

#include <vector>

#include "absl/status/status.h"
#include "benchlane/v1/spec.pb.h"

namespace benchlane::spec {

// Gives cases that have run the `metrics` and `presets` of another job file, read with each case's
// own parameters. Of the file's other keys only two count, and only to fill a gap: constants that a
// case lacks, and `compare.metric` where the case's own is gone. Faults are as for ExpandJob.
absl::Status ReplaceMetrics(const v1::JobDefinition& definition, std::vector<v1::CaseSpec>& cases);

}  // namespace benchlane::spec
