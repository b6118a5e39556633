#pragma once

#include <string>
#include <vector>

#include "client/print/compare/job_data.h"

// Which sides are set against which.
namespace benchlane::client {

struct Match {
  // In an unpaired match, one side may have no `item`.
  Side baseline;
  Side side;
  // What to call each: a variant, "job 3" or "precision=fp16".
  std::string baseline_name;
  std::string side_name;
  // Their runs alternated on one lane.
  bool paired = false;
};

// Each variant against the first, case by case.
absl::StatusOr<std::vector<Match>> MatchVariants(const JobData& data);

// Each case against the one with the same variant and other parameters, and the axis's first value.
absl::StatusOr<std::vector<Match>> MatchAcross(const JobData& data, const std::string& axis);

// The second job's cases and variants against the first's, by the parameters that vary in either.
absl::StatusOr<std::vector<Match>> MatchJobs(const JobData& first, const JobData& second);

}  // namespace benchlane::client
