#pragma once

#include <string>
#include <vector>

#include "client/compare/verdicts.h"
#include "lib/analysis/overhead.h"

namespace benchlane::client {

// From a job of two variants whose first axis is the model, judged by a time.
absl::StatusOr<std::vector<analysis::OverheadRow>> OverheadOfJob(
    const std::vector<VerdictRow>& rows);

// The CSV file of TorchBench's filter_overhead.py. A model that lacks a side is -1.00 throughout.
std::string RenderOverhead(const std::vector<analysis::OverheadRow>& rows);

}  // namespace benchlane::client
