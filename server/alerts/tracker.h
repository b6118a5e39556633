#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "benchlane/disk/tracking_records.pb.h"
#include "server/coordinator/chore.h"
#include "server/coordinator/coordinator.h"
#include "server/storage/data_folder.h"
#include "server/storage/mirrors.h"

namespace benchlane::server {

// Starts the jobs of schedules and inquiries, and sends alerts. All its state is in the database,
// and each job has a request id that follows from that state, so a restart neither loses nor
// doubles one. Safe for many threads.
class Tracker {
 public:
  Tracker(DataFolder& data, Coordinator& coordinator, Mirrors& mirrors)
      : data_(data), coordinator_(coordinator), mirrors_(mirrors) {}
  ~Tracker();

  // Until then nothing happens but through the calls below.
  void Start();
  // Quick, and safe under any lock.
  void NoteJobEnded();
  // Whether no schedule is in force, and no inquiry or alert is under way.
  bool Idle() const { return !has_schedules_ && !has_inquiries_ && !has_alerts_; }

  // Each Tend does what is due, and returns how long it can wait.

  // tracker_schedules.cc
  absl::StatusOr<v1::Schedule> AddSchedule(const v1::Token& caller,
                                           const v1::AddScheduleRequest& request);
  absl::StatusOr<v1::Schedule> ChangeSchedule(const v1::Token& caller,
                                              const v1::ChangeScheduleRequest& request);
  absl::StatusOr<v1::ListSchedulesResponse> ListSchedules(int64_t after);

  // tracker_nights.cc
  absl::StatusOr<absl::Duration> TendSchedules();

  // tracker_inquiries.cc
  absl::StatusOr<v1::Inquiry> StartBisect(const v1::Token& caller,
                                          const v1::StartBisectRequest& request);
  absl::StatusOr<v1::Inquiry> CancelInquiry(const v1::Token& caller, int64_t id);
  absl::StatusOr<absl::Duration> TendInquiries();

  // tracker.cc
  absl::StatusOr<absl::Duration> TendAlerts();

 private:
  int64_t Now() const { return coordinator_.settings().clock(); }
  const Vault& vault() const { return coordinator_.settings().vault; }

  // These need `schedules_mutex_`.
  absl::Status SaveSchedule(disk::ScheduleRecord& record);
  absl::Status ExamineNight(disk::ScheduleRecord& record);
  // Sets the record's last job, and does not save it. FAILED_PRECONDITION while the one before
  // runs.
  absl::Status StartNight(disk::ScheduleRecord& record, const std::string& request_id);
  absl::StatusOr<absl::Duration> TendSchedule(int64_t id);

  // Inside the caller's transaction.
  absl::Status StoreNewInquiry(db::Connection& db, const std::string& request_id,
                               const disk::Variables& environment, disk::InquiryRecord& record);
  // These need `inquiries_mutex_`.
  absl::Status SaveInquiry(disk::InquiryRecord& record);
  absl::Status TendInquiry(int64_t id);

  DataFolder& data_;
  Coordinator& coordinator_;
  Mirrors& mirrors_;
  const int64_t born_at_ms_ = Now();
  std::atomic<bool> has_schedules_ = false;
  std::atomic<bool> has_inquiries_ = false;
  std::atomic<bool> has_alerts_ = false;

  std::mutex schedules_mutex_;
  // When a schedule that could not start its job tries again, by id. Guarded by `schedules_mutex_`.
  std::map<int64_t, int64_t> retry_at_ms_;
  std::mutex inquiries_mutex_;
  // When each alert that did not arrive is sent again, on the monotonic clock. Only for TendAlerts.
  std::map<int64_t, absl::Duration> resend_at_;

  Chore schedules_, inquiries_, alerts_;
};

}  // namespace benchlane::server
