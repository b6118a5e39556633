#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "agent/tasks/source_cache.h"
#include "agent/tasks/spares.h"
#include "agent/tasks/state_folder.h"

namespace benchlane::agent {

// Makes a folder that is not there by way of a draft, so that one that is there is whole.
absl::Status MakeOnce(const fs::path& folder,
                      absl::FunctionRef<absl::Status(const fs::path&)> make);

struct Retention {
  // How many workspaces that no lane uses are kept, and for how long.
  size_t count = 20;
  absl::Duration age = absl::Hours(7 * 24);
};

struct Removed {
  int64_t source_files = 0;
  // Of those that held a build.
  int64_t workspaces = 0;
};

// Where the task's command starts, in its copy of the source or its workdir.
inline fs::path StartFolder(const v1::TaskSpec& spec, const fs::path& tree) {
  return spec.command().start_in().empty() ? tree : tree / spec.command().start_in();
}

// Prepared sources, and each lane's copy of them. A workspace never moves, so paths that a build
// bakes in stay valid. Safe for many threads.
class Workspaces {
 public:
  explicit Workspaces(StateFolder& state);

  // Readies the task's copy of the source or its workdir, and returns it. INVALID_ARGUMENT is the
  // job's fault. OUT_OF_RANGE means that the workspace lacks stages that the server thinks are
  // done, or has changed since.
  absl::StatusOr<fs::path> Enter(const v1::TaskSpec& spec, const FetchBlobs& fetch);

  // For a workdir with stages: OUT_OF_RANGE if its commit has changed since the first run on this
  // build, whose figures would otherwise go under the new commit's name. INVALID_ARGUMENT for a
  // stage that runs again at another commit than before.
  absl::Status CheckBuiltFrom(const v1::TaskSpec& spec, const std::string& commit);

  // $BENCHLANE_BUILD.
  fs::path BuildFolder(const v1::TaskSpec& spec) const;

  // Records that this `prepare` task succeeded, once its files would survive a power cut.
  absl::Status MarkStageDone(const v1::TaskSpec& spec);

  Spares& spares() { return spares_; }

  // The keys of those with a stage done.
  std::vector<std::string> Prepared();

  // Removes the least recently used of those not `in_use`: past the retention, and one more if the
  // disk is nearly full. Not while a task is being staged.
  Removed Evict(const std::set<std::string>& in_use, const Retention& retention);

  // All that it keeps for later jobs.
  v1::CacheList ListCached() const;
  // Removes these, and takes them off the list, but for the workspaces `in_use`. Not while a task
  // is being staged.
  Removed Purge(v1::CacheList& list, const std::set<std::string>& in_use);

 private:
  int StagesDone(const std::string& key) const;
  absl::Status FillFolder(const v1::TaskSpec& spec, const v1::Manifest& manifest,
                          const fs::path& folder);

  StateFolder& state_;
  SourceCache sources_;
  Spares spares_{state_};
  std::mutex git_mutex_;
  std::mutex mutex_;
  std::set<std::string> prepared_;  // Guarded by `mutex_`.
};

}  // namespace benchlane::agent
