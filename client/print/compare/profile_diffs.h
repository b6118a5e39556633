#pragma once

#include <string>
#include <vector>

#include "client/print/compare/verdicts.h"
#include "client/print/profile/diff_report.h"

namespace benchlane::client {

// For each match whose two cases both have a profile pass.
absl::StatusOr<std::vector<DiffReport>> DiffMatches(Session& session,
                                                    const std::vector<Match>& matches);

// The job has only profile runs, and names no metric of theirs to judge by.
bool HasNoVerdict(const std::vector<Match>& matches, const Judging& judging);

// Prints the top of a few matches' diffs beside the data: first of those that `rows` find worse.
absl::Status PrintProfileDiffs(Session& session, const std::vector<Match>& matches,
                               const std::vector<VerdictRow>& rows, Format format);

// The same, where HasNoVerdict. A gate is an error, since nothing could close it.
absl::Status PrintOnlyProfileDiffs(Session& session, const std::vector<Match>& matches, Gate gate,
                                   Format format);

}  // namespace benchlane::client
