#pragma once

#include <vector>

#include "client/link/session.h"
#include "client/print/compare/match_labels.h"
#include "client/print/profile/diff_report.h"
#include "lib/verdict/pairing.h"

namespace benchlane::client {

// For each match whose two cases both have a profile pass.
absl::StatusOr<std::vector<DiffReport>> DiffMatches(Session& session,
                                                    const std::vector<verdict::Match>& matches);

// The top of a few of the judgement's diffs, first of sides that are worse, in a style for people.
absl::StatusOr<std::vector<std::string>> BriefProfileDiffs(Session& session,
                                                           const v1::Judgement& judgement,
                                                           Format style);

// Prints those beside the data.
absl::Status PrintProfileDiffs(Session& session, const v1::Judgement& judgement, Format format);

}  // namespace benchlane::client
