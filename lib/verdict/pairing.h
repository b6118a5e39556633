#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "benchlane/v1/verdict.pb.h"
#include "lib/verdict/job_data.h"

// Which sides are set against which.
namespace benchlane::verdict {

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

// The case that a match is listed under.
const v1::Case& CaseOf(const Match& match);

// The side whose case a pairing is listed under.
const v1::Side& ListedSide(const v1::Pairing& pairing);

// Whether both are about the same two sides, under whatever labels.
bool HaveSameSides(const v1::Pairing& a, const v1::Pairing& b);

v1::Side DescribeSide(const Side& side, const std::string& name);
v1::Pairing DescribeMatch(const Match& match, const metrics::Labels& labels = {});

// The metrics that either side of any of the matches has.
GivenMetrics MetricsOfMatches(absl::Span<const Match> matches);

// The labels under which either side has the metric, in the order of their results. With
// `with_mishaps`, then those of the other benchmarks that failed or were skipped. Where there are
// none, one empty set.
std::vector<metrics::Labels> LabelsOfMatch(const Match& match, const std::string& metric,
                                           bool with_mishaps = false);

// Each of a case's sides against the first.
std::vector<Match> MatchSides(const std::vector<Side>& sides);

// Each variant against the first, case by case.
absl::StatusOr<std::vector<Match>> MatchVariants(const JobData& data);

// Each case against the one with the same variant and other parameters, and the axis's first value.
absl::StatusOr<std::vector<Match>> MatchAcross(const JobData& data, const std::string& axis);

// The second job's cases and variants against the first's, by the parameters that vary in either.
absl::StatusOr<std::vector<Match>> MatchJobs(const JobData& first, const JobData& second);

}  // namespace benchlane::verdict
