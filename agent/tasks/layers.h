#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <string>

#include "agent/tasks/state_folder.h"

namespace benchlane::agent {

// Spares a lane the copies of large files on a file system without reflinks. Its copy of a tree
// then lacks them, and is mounted on itself as an overlay whose lower layer has hard links to the
// originals. The kernel copies a file when a command opens it for writing, so no lane sees
// another's changes. Only an agent that is root can do this. Safe for many threads, which may be
// acting as the account.
class Layers {
 public:
  static constexpr int64_t kLeastBytes = int64_t{64} << 20;

  explicit Layers(StateFolder& state) : state_(state) {}

  // `copy` is always the path of a lane's copy below StateFolder::lanes.

  // Before it is filled.
  absl::Status Clear(const fs::path& copy);
  // Has `file` appear in the copy, with that mode and as the account's. False if it must be copied.
  bool Share(const fs::path& copy, const fs::path& name, int file, mode_t mode);
  // Before each use of the copy, since an agent may have been started anew without its mounts.
  absl::Status Mount(const fs::path& copy);
  // Before the lane's folder is removed.
  void Drop(const std::string& lane);

 private:
  bool CanOverlay();

  StateFolder& state_;
  std::mutex mutex_;
  std::optional<bool> can_overlay_;  // Guarded by `mutex_`.
  WorkPool closer_{1};
};

}  // namespace benchlane::agent
