#pragma once

#include <string>
#include <vector>

#include "client/print/compare/verdicts.h"
#include "lib/metrics/overhead_log.h"

namespace benchlane::client {

// From a job of two variants whose first axis is the model, judged by a time.
absl::StatusOr<std::vector<metrics::OverheadRow>> OverheadOfJob(
    const std::vector<VerdictRow>& rows);

// The CSV file of TorchBench's filter_overhead.py. A model that lacks a side is -1.00 throughout.
std::string RenderOverhead(const std::vector<metrics::OverheadRow>& rows);

}  // namespace benchlane::client
