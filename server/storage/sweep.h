#pragma once

#include <set>
#include <string>
#include <vector>

#include "db/file_uses.h"
#include "server/storage/data_folder.h"

// The one place where stored files are removed. A file goes only if the database has it down as
// loose, and nothing else there uses it. The caller holds the blob mutex alone through both steps.
namespace benchlane::server {

struct Sweep {
  // In the order to remove them: a manifest after its files, so that a crash leaves none unlisted.
  std::vector<std::string> blobs;
  std::vector<fs::path> spools;
  int64_t files = 0;
  int64_t bytes = 0;
  // What is dealt with once those are gone.
  std::vector<db::LooseFile> settled;
  bool takes_sources = false;
  // What stays and why, a sentence each.
  std::vector<std::string> remains;
};

// Uploads that no job has named count only up to `uploaded_by`.
//
// While the file list of a source in use cannot be read, any source file may be one of its own, so
// all stay but those of the manifests in `at_any_cost`.
Sweep PlanSweep(DataFolder& data, db::Connection& db, int64_t uploaded_by,
                const std::set<std::string>& at_any_cost = {});

// Logs what it removed, after `cause`.
absl::Status CarryOut(DataFolder& data, const Sweep& sweep, absl::string_view cause);

// "job 3, job 4 and the schedule "x"", or the first few of many.
std::string NameUsers(const db::SourceUsers& users);

}  // namespace benchlane::server
