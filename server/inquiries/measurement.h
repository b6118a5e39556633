#pragma once

#include <string>
#include <vector>

#include "lib/stats/compare.h"
#include "server/inquiries/job_results.h"

namespace benchlane::server {

// What a case of two commits says.
struct PairedRuns {
  // Why it says nothing. Empty if it does.
  std::string problem;
  // With a problem: the variant that did not build or run, or -1 where another try might do.
  int broken_variant = -1;
  stats::Comparison comparison;
  std::vector<double> log_ratios;
  // How coarse the metric is, relative to its value.
  double resolution = 0;
};

PairedRuns ReadPairedRuns(const CaseResults& measured, const std::string& metric);

// The kernels whose time changed most from the case's first variant to its second, a line each.
std::vector<std::string> ChangedKernels(const v1::Case& item,
                                        const std::vector<v1::RunProfile>& profiles);

}  // namespace benchlane::server
