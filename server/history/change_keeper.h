#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "db/database.h"
#include "server/background/chore.h"

namespace benchlane::server {

// Searches the series of a large job for changes when it has ended, so that nobody waits for that.
// Safe for many threads.
class ChangeKeeper {
 public:
  // It works only while `may_work` says so.
  ChangeKeeper(db::Database& database, std::function<bool()> may_work)
      : database_(database), may_work_(std::move(may_work)) {}

  void Start() {
    chore_.Start([this] { return Work(); });
  }
  void Stop() { chore_.Stop(); }

  // Quick, and safe under any lock.
  void NoteEnded(int64_t job_id);
  bool Idle();

 private:
  // One page at a time.
  absl::StatusOr<absl::Duration> Work();

  db::Database& database_;
  const std::function<bool()> may_work_;
  std::mutex mutex_;  // Guards `ended_`.
  std::set<int64_t> ended_;
  // Only the chore uses this: by name, where its search goes on.
  std::map<std::string, int64_t> cursors_;
  std::atomic<bool> has_cursors_ = false;
  Chore chore_;
};

}  // namespace benchlane::server
