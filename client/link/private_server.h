#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

#include "lib/rpc/access.h"

namespace benchlane::client {

// One user's own server and agent: the fleet's programs, on a Unix socket that only that user can
// open.
class PrivateServer {
 public:
  explicit PrivateServer(fs::path folder) : folder_(std::move(folder)) {}

  // Starts whichever of the two is not running, and says so. A new agent also gets `agent_flags`.
  absl::StatusOr<rpc::Access> EnsureRunning(const std::vector<std::string>& agent_flags = {}) const;

  // As EnsureRunning, for a command already under way: it does not undo a Stop.
  absl::Status Revive() const;

  // Ends both, and waits for that.
  absl::Status Stop() const;

  // 0 if it is not running.
  pid_t ServerPid() const { return LockHolder(data() / "lock"); }
  pid_t AgentPid() const { return LockHolder(state() / "lock"); }

  // On another machine that shares the folder.
  bool RunsElsewhere() const {
    return IsLockedElsewhere(data() / "lock") || IsLockedElsewhere(state() / "lock");
  }

  const fs::path& folder() const { return folder_; }
  fs::path access_file() const { return data() / "admin.access"; }

 private:
  fs::path data() const { return folder_ / "server"; }
  fs::path state() const { return folder_ / "agent"; }
  fs::path stop_mark() const { return folder_ / "stopped"; }
  absl::Status StartMissing(const std::vector<std::string>& agent_flags, bool reviving) const;
  absl::StatusOr<fs::path> SocketPath() const;
  absl::StatusOr<bool> EnsureServer(const fs::path& socket) const;

  fs::path folder_;
};

}  // namespace benchlane::client
