#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/verdict/pairing.h"
#include "lib/verdict/parity.h"

// The whole answers of verdict.proto, as pure functions. The caller has chosen the matches, of
// which there is at least one, and adds what is not judged: remarks and differences.
namespace benchlane::verdict {

// The steps behind one sample of a result.
using StepReader = std::function<Steps(const v1::Result& result, int64_t run_id)>;

// `whole` is as JobData has it.
absl::StatusOr<v1::Judgement> Judge(const std::vector<Match>& matches,
                                    const v1::GetVerdictRequest& request, const StepReader& read,
                                    bool whole = true);

absl::StatusOr<v1::Judgement> JudgeParity(const std::vector<Match>& matches,
                                          const v1::GetParityRequest& request,
                                          const StepReader& read);

}  // namespace benchlane::verdict
