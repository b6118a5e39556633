#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "server/inquiries/inquiries.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Starts each schedule's job when it is due, and looks at that job when it has ended. All their
// state is in the database, and each job has a request id that follows from that state, so a
// restart neither loses nor doubles one. Safe for many threads, and holds no lock while git runs.
class Schedules {
 public:
  Schedules(DataFolder& data, Coordinator& coordinator, Mirrors& mirrors, Inquiries& inquiries,
            Alerts& alerts)
      : data_(data),
        coordinator_(coordinator),
        mirrors_(mirrors),
        inquiries_(inquiries),
        alerts_(alerts) {}

  // Until then nothing happens but through the calls below.
  void Start() {
    chore_.Start([this] { return TendAll(); });
  }
  void Stop();
  // After a job has ended. Quick, and safe under any lock.
  void Wake() { chore_.Wake(); }
  // Whether no schedule is in force.
  bool Idle() const { return !has_schedules_; }

  absl::StatusOr<v1::Schedule> Add(const v1::Token& caller, const v1::AddScheduleRequest& request,
                                   const Abandoned& abandoned);
  absl::StatusOr<v1::Schedule> Change(const v1::Token& caller,
                                      const v1::ChangeScheduleRequest& request,
                                      const Abandoned& abandoned);
  absl::StatusOr<v1::ListSchedulesResponse> List(int64_t after);

 private:
  int64_t Now() const { return coordinator_.settings().clock(); }
  const Vault& vault() const { return coordinator_.settings().vault; }

  // The rest are in nights.cc. Each Tend does what is due, and returns how long it can wait.
  absl::StatusOr<absl::Duration> TendAll();
  absl::StatusOr<absl::Duration> Tend(int64_t id);
  // Resolves the job's refs, and so must be called without `mutex_`.
  absl::StatusOr<Submission> MakeNight(const disk::ScheduleRecord& record,
                                       const std::string& request_id, const Abandoned& abandoned);
  // The errand of a schedule that was due.
  void Fire(const disk::ScheduleRecord& due, const std::string& request_id,
            const Abandoned& abandoned);

  // These need `mutex_`.
  absl::Status Save(disk::ScheduleRecord& record);
  absl::Status ExamineNight(disk::ScheduleRecord& record);
  // FAILED_PRECONDITION while the job before runs, or if its user may no longer submit.
  absl::Status CheckMayStart(disk::ScheduleRecord& record);
  // Sets the record's last job, and does not save it.
  absl::Status StartNight(disk::ScheduleRecord& record, const Submission& night);
  // Saves how a firing went.
  absl::Status NoteFiring(disk::ScheduleRecord& record, const absl::Status& started);

  DataFolder& data_;
  Coordinator& coordinator_;
  Mirrors& mirrors_;
  Inquiries& inquiries_;
  Alerts& alerts_;
  const int64_t born_at_ms_ = Now();
  std::atomic<bool> has_schedules_ = false;

  // Held from the reading of a schedule to its saving. It also guards `retry_at_ms_`.
  std::mutex mutex_;
  // When a schedule that could not start its job tries again, by id.
  std::map<int64_t, int64_t> retry_at_ms_;

  Chore chore_;
  Errands firings_{[this] { Wake(); }};
};

}  // namespace benchlane::server
