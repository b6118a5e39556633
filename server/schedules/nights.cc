#include <algorithm>

#include "db/alerts.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/schedules.h"
#include "db/tokens.h"
#include "lib/base/text.h"
#include "server/alerts/messages.h"
#include "server/alerts/tracker.h"
#include "server/inquiries/start.h"
#include "server/schedules/cron.h"

namespace benchlane::server {
namespace {

constexpr absl::Duration kFetchAgainAfter = absl::Minutes(5);

bool IsNightUnderInquiry(db::Connection& db, const std::string& name) {
  const std::vector<v1::Inquiry> latest = db::InquiriesOfNights(db, name);
  return !latest.empty() && latest[0].finished_at_ms() == 0;
}

}  // namespace

absl::Status Tracker::SaveSchedule(disk::ScheduleRecord& record) {
  return data_.database().Write([&](db::Connection& db) {
    db::PutSchedule(db, record);
    return absl::OkStatus();
  });
}

absl::Status Tracker::ExamineNight(disk::ScheduleRecord& record) {
  if (record.examined() || record.last_job_id() == 0) return absl::OkStatus();
  const v1::Schedule& schedule = record.schedule();
  v1::Job night;
  std::optional<disk::InquiryRecord> inquiry;
  RETURN_IF_ERROR(data_.database().Read([&](db::Connection& db) {
    night = db::GetJob(db, record.last_job_id()).value_or(night);
    // One inquiry at a time. What this night shows, the next will show too.
    if (night.finished_at_ms() != 0 && !night.cancelling() &&
        !IsNightUnderInquiry(db, night.name())) {
      inquiry = OpenForNight(db, schedule, night);
    }
    return absl::OkStatus();
  }));
  const bool deleted = night.id() == 0;
  if (night.finished_at_ms() == 0 && !deleted) return absl::OkStatus();
  record.set_examined(true);
  RETURN_IF_ERROR(data_.database().Write([&](db::Connection& db) {
    db::PutSchedule(db, record);
    if (schedule.alert_failures() && night.cases_failed() > 0) {
      for (const v1::Case& item : db::ListCasesInState(db, night.id(), v1::STATE_FAILED, 1)) {
        db::QueueAlert(db, schedule.webhooks(), AlertOfFailure(night, item.reason()), Now());
      }
    }
    if (!inquiry) return absl::OkStatus();
    return StoreNewInquiry(db, absl::StrCat("night-", night.id()), vault().Read(Vault::Of(record)),
                           *inquiry);
  }));
  inquiries_.Wake();
  alerts_.Wake();
  return absl::OkStatus();
}

absl::Status Tracker::StartNight(disk::ScheduleRecord& record, const std::string& request_id) {
  RETURN_IF_ERROR(ExamineNight(record));
  v1::Schedule& schedule = *record.mutable_schedule();
  if (!record.examined() && record.last_job_id() != 0) {
    return Precondition("its job ", record.last_job_id(), " has not finished");
  }
  ASSIGN_OR_RETURN(const bool allowed, data_.database().Get([&](db::Connection& db) {
    return db::MaySubmit(db, schedule.user());
  }));
  if (!allowed) {
    return Precondition(schedule.user(), " has no token that may submit; an admin can take the ",
                        "schedule over with `schedule add --replace`");
  }
  v1::SubmitRequest request;
  request.set_request_id(request_id);
  *request.mutable_definition() = record.definition();
  *request.mutable_source() = record.source();
  const disk::Variables kept = vault().Read(Vault::Of(record));
  if (coordinator_.settings().is_private && kept.variables().empty()) {
    return Precondition(
        "its shell's environment is gone, as after a restore; add it with --replace");
  }
  if (const std::string name = MissingSecret(record.secrets(), kept); !name.empty()) {
    return Precondition("its secret ", name, " is gone, as after a restore; add it with --replace");
  }
  *request.mutable_secrets() = kept.secrets();
  *request.mutable_environment() = kept.variables();
  if (kept.has_shell()) *request.mutable_shell() = kept.shell();
  ASSIGN_OR_RETURN(Submission submission,
                   MakeSubmission(schedule.user(), request, mirrors_.Resolver()));
  submission.job.set_origin("schedule");
  ASSIGN_OR_RETURN(const v1::Job job, coordinator_.Submit(submission));
  record.set_last_job_id(job.id());
  record.set_examined(false);
  schedule.clear_problem();
  return absl::OkStatus();
}

absl::StatusOr<absl::Duration> Tracker::TendSchedule(int64_t id) {
  const std::lock_guard lock(schedules_mutex_);
  ASSIGN_OR_RETURN(
      std::optional<disk::ScheduleRecord> record,
      data_.database().Get([&](db::Connection& db) { return db::GetSchedule(db, id); }));
  if (!record) return absl::InfiniteDuration();
  RETURN_IF_ERROR(ExamineNight(*record));
  v1::Schedule& schedule = *record->mutable_schedule();
  if (schedule.paused()) return absl::InfiniteDuration();
  ASSIGN_OR_RETURN(const Cron cron, Cron::Parse(schedule.cron(), schedule.zone()));
  const absl::Time now = absl::FromUnixMillis(Now());
  // A clock that was far ahead and has been put right must not silence it for that long.
  if (absl::FromUnixMillis(record->settled_at_ms()) > now + absl::Hours(24)) {
    record->set_settled_at_ms(absl::ToUnixMillis(now));
    RETURN_IF_ERROR(SaveSchedule(*record));
  }
  const absl::Time due = cron.NextAfter(absl::FromUnixMillis(record->settled_at_ms()));
  if (due > now) return due - now;
  const absl::Duration pause = absl::FromUnixMillis(retry_at_ms_[id]) - now;
  if (pause > absl::ZeroDuration() && pause <= kFetchAgainAfter) return pause;

  const absl::Status started =
      StartNight(*record, absl::StrCat("schedule-", id, "-", absl::ToUnixSeconds(due)));
  // The last night may have ended while the server was down, and its agent not have said so yet.
  if (!record->examined() && !started.ok() && record->last_job_id() != 0 &&
      absl::ToUnixMillis(due) < born_at_ms_) {
    return absl::Minutes(1);
  }
  if (!started.ok()) {
    const std::string problem = Shorten(started.message(), 500);
    if (problem != schedule.problem())
      LogWarning("schedule ", schedule.name(), " starts no job: ", problem);
    schedule.set_problem(problem);
  }
  // A repository that is out of reach may be back soon, while a night that overlaps is left out.
  if (started.ok() || absl::IsFailedPrecondition(started)) {
    record->set_settled_at_ms(absl::ToUnixMillis(now));
  } else {
    retry_at_ms_[id] = Now() + absl::ToInt64Milliseconds(kFetchAgainAfter);
  }
  RETURN_IF_ERROR(SaveSchedule(*record));
  return absl::ZeroDuration();
}

absl::StatusOr<absl::Duration> Tracker::TendSchedules() {
  ASSIGN_OR_RETURN(const std::vector<db::ScheduleName> all,
                   data_.database().Get(db::ListScheduleNames));
  absl::Duration rest = absl::InfiniteDuration();
  absl::Status trouble;
  for (const db::ScheduleName& each : all) {
    const absl::StatusOr<absl::Duration> wait = TendSchedule(each.id);
    trouble.Update(Annotate(wait.status(), "schedule " + each.name));
    rest = std::min(rest, wait.value_or(absl::ZeroDuration()));
  }
  has_schedules_ = rest != absl::InfiniteDuration();
  RETURN_IF_ERROR(trouble);
  return rest;
}

}  // namespace benchlane::server
