#pragma once

#include <atomic>
#include <map>

#include "db/database.h"
#include "server/background/chore.h"

namespace benchlane::server {

// Sends the alerts that are queued in the database, on a thread of its own and under no lock.
class Alerts {
 public:
  explicit Alerts(db::Database& database) : database_(database) {}

  void Start() {
    chore_.Start([this] { return SendWaiting(); });
  }
  void Stop() { chore_.Stop(); }
  // After one was queued. Quick, and safe under any lock.
  void Wake() { chore_.Wake(); }
  bool Idle() const { return !has_waiting_; }

 private:
  // Returns how long it can wait.
  absl::StatusOr<absl::Duration> SendWaiting();

  db::Database& database_;
  std::atomic<bool> has_waiting_ = false;
  // When each alert that did not arrive is sent again, on the monotonic clock.
  std::map<int64_t, absl::Duration> resend_at_;
  Chore chore_;
};

}  // namespace benchlane::server
