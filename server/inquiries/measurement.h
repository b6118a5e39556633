#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/tracking.pb.h"
#include "lib/verdict/pairing.h"

namespace benchlane::server {

// What a case of two commits says.
struct PairedRuns {
  // Why it says nothing. Empty if it does.
  std::string problem;
  // With a problem: the variant that did not build or run, or -1 where another try might do.
  int broken_variant = -1;
  v1::VerdictRow row;
};

// Those of the case's first metric.
std::vector<v1::VerdictRow> JudgeCommits(const std::vector<verdict::Side>& sides);

// The one of those rows that has the subject's labels. A subject that has none yet gets those that
// got worse by most, or else moved most.
PairedRuns ReadPairedRuns(const std::vector<v1::VerdictRow>& rows, const v1::Subject& subject);

// The text of a doubt that may have moved a value by any amount, or "".
std::string WhyUntrusted(const google::protobuf::RepeatedPtrField<v1::Doubt>& doubts);

// The kernels whose time changed most from the case's first variant to its second, a line each.
std::vector<std::string> ChangedKernels(const v1::Case& item,
                                        const std::vector<v1::RunProfile>& profiles);

}  // namespace benchlane::server
