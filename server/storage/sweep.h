#pragma once

#include <set>
#include <string>
#include <vector>

#include "db/file_uses.h"
#include "server/storage/data_folder.h"

// The one place where stored files are removed. A file goes only if the database has it down as
// loose, and nothing else there uses it. The caller has a Sweeping through both steps.
namespace benchlane::server {

class Sweeping {
 public:
  explicit Sweeping(DataFolder& data)
      : alone_(data.removal_mutex()), claims_(data.blobs().claims()) {
    claims_.BeginSweep();
  }
  ~Sweeping() { claims_.EndSweep(); }

 private:
  const std::lock_guard<std::shared_mutex> alone_;
  BlobClaims& claims_;
};

struct SweepScope {
  // Uploads that no job has named count only up to this time.
  int64_t uploaded_by = 0;
  // While the file list of a source in use cannot be read, any source file may be one of its own,
  // so all stay but those of these manifests.
  std::set<std::string> at_any_cost;
  // For a dry run: what is to count as pruned or as loose, although it is not.
  std::set<int64_t> pruned_jobs;
  std::set<int64_t> pruned_tasks;
  std::vector<db::LooseFile> loose;
};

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

Sweep PlanSweep(DataFolder& data, db::Connection& db, const SweepScope& scope);

// Logs what it removes, after `cause`. A blob that was claimed meanwhile stays, and is taken off
// the sweep's figures.
absl::Status CarryOut(DataFolder& data, Sweep& sweep, absl::string_view cause);

// "job 3, job 4 and the schedule "x"", or the first few of many.
std::string NameUsers(const db::SourceUsers& users);

}  // namespace benchlane::server
