#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "server/alerts/alerts.h"
#include "server/background/errands.h"
#include "server/coordinator/coordinator.h"
#include "server/inquiries/inquiry.h"
#include "server/storage/mirrors.h"

namespace benchlane::server {

// Runs the jobs of open inquiries, one after another. All their state is in the database, and each
// job has a request id that follows from that state, so a restart neither loses nor doubles one.
// Safe for many threads, and holds no lock while git runs.
class Inquiries {
 public:
  Inquiries(db::Database& database, Coordinator& coordinator, Mirrors& mirrors, Alerts& alerts)
      : database_(database), coordinator_(coordinator), mirrors_(mirrors), alerts_(alerts) {}

  // Until then nothing happens but through the calls below.
  void Start() {
    chore_.Start([this] { return TendAll(); });
  }
  void Stop();
  // After a job has ended or an inquiry was stored. Quick, and safe under any lock.
  void Wake() { chore_.Wake(); }
  bool Idle() const { return !has_open_; }

  absl::StatusOr<v1::Inquiry> StartBisect(const v1::Token& caller,
                                          const v1::StartBisectRequest& request,
                                          const Abandoned& abandoned);
  absl::StatusOr<v1::Inquiry> Cancel(const v1::Token& caller, int64_t id);

  // Inside the caller's transaction.
  absl::Status StoreNew(db::Connection& db, const std::string& request_id,
                        const disk::Variables& environment, disk::InquiryRecord& record);

 private:
  int64_t Now() const { return coordinator_.settings().clock(); }
  const Vault& vault() const { return coordinator_.settings().vault; }

  absl::StatusOr<absl::Duration> TendAll();
  absl::Status Tend(int64_t id);

  // These need `mutex_`.
  absl::Status Save(disk::InquiryRecord& record);
  // The commits between the ends of the first subject. Absent while an errand lists them.
  std::optional<CommitList> TakeCommits(int64_t id, const std::string& url,
                                        const v1::Subject& subject);

  db::Database& database_;
  Coordinator& coordinator_;
  Mirrors& mirrors_;
  Alerts& alerts_;
  std::atomic<bool> has_open_ = false;

  // Held from the reading of an inquiry to its saving. It also guards `listed_`.
  std::mutex mutex_;
  std::map<int64_t, CommitList> listed_;  // By inquiry.

  Chore chore_;
  Errands listings_{[this] { Wake(); }};
};

}  // namespace benchlane::server
