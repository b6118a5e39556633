#pragma once

#include <functional>
#include <string>

#include "client/link/result_files.h"
#include "lib/import/batch.h"

// Other harnesses' results, as points of the history.
namespace benchlane::client {

// What the user says of when and from what they were measured. It goes before the files' own word.
struct Occasion {
  std::optional<int64_t> time_ms;
  std::string commit;
  // Of a date that names none.
  absl::TimeZone zone;
  // Two files may give different values for one time and commit.
  bool add_conflicts = false;
  // Settings of the files that are not to become parameters.
  std::vector<std::string> ignored;
};

// Each file is a run of its own. Those of no format, and those of runs that failed, are passed over
// with a note. `send` takes each batch, of which there are several where one would be too large.
absl::Status ImportResultFiles(const ResultFiles& files, const v1::Series& given,
                               const Occasion& occasion,
                               const std::function<absl::Status(const importing::Batch&)>& send);

// The files are of one run. Where nothing names its commit, it is that of the current folder.
absl::StatusOr<importing::Batch> RecordResultFiles(const ResultFiles& files,
                                                   const v1::Series& given,
                                                   const Occasion& occasion);

}  // namespace benchlane::client
