#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/verdict.pb.h"
#include "lib/metrics/overhead_log.h"

namespace benchlane::client {

// From a job of two variants whose first axis is the model, judged by a time. With `has_matrix`
// the rows' first parameter is that axis.
absl::StatusOr<std::vector<metrics::OverheadRow>> OverheadOfJob(const v1::Judgement& judgement,
                                                                bool has_matrix);

// The CSV file of TorchBench's filter_overhead.py. A model that lacks a side is -1.00 throughout.
std::string RenderOverhead(const std::vector<metrics::OverheadRow>& rows);

}  // namespace benchlane::client
