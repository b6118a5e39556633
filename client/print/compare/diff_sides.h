#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/print/profile/diff_report.h"
#include "lib/trace/read_options.h"

namespace benchlane::client {

// Whether a word of the command line is a job's id, "last", or a tag that no path is named like.
// For a tag it asks the server.
bool NamesJob(const std::string& word);

// The diffs that `profile diff` is asked for. One job gives its variants against the first. Of two
// words, the first is the baseline, and each is a path, JOB, JOB:VARIANT or run:ID. `collectives`
// is for the paths; if it has added patterns, one side must be a path.
absl::StatusOr<std::vector<DiffReport>> DiffSides(const std::vector<std::string>& words,
                                                  const trace::ReadOptions& reading);

}  // namespace benchlane::client
