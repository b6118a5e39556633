#include <algorithm>

#include "db/alerts.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/schedules.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/alerts/messages.h"
#include "server/inquiries/start.h"
#include "server/schedules/cron.h"
#include "server/schedules/schedules.h"

namespace benchlane::server {
namespace {

constexpr absl::Duration kFetchAgainAfter = absl::Minutes(5);

bool IsNightUnderInquiry(db::Connection& db, const std::string& name) {
  const std::vector<v1::Inquiry> latest = db::InquiriesOfNights(db, name);
  return !latest.empty() && latest[0].finished_at_ms() == 0;
}

}  // namespace

absl::Status Schedules::Save(disk::ScheduleRecord& record) {
  return data_.database().Write([&](db::Connection& db) {
    db::PutSchedule(db, record);
    return absl::OkStatus();
  });
}

absl::Status Schedules::ExamineNight(disk::ScheduleRecord& record) {
  if (record.examined() || record.last_job_id() == 0) return absl::OkStatus();
  const v1::Schedule& schedule = record.schedule();
  v1::Job night;
  std::optional<disk::InquiryRecord> inquiry;
  std::vector<v1::Result> failed;
  RETURN_IF_ERROR(data_.database().Read([&](db::Connection& db) {
    night = db::GetJob(db, record.last_job_id()).value_or(night);
    // One inquiry at a time. What this night shows, the next will show too.
    if (night.finished_at_ms() != 0 && !night.cancelling() &&
        !IsNightUnderInquiry(db, night.name())) {
      inquiry = OpenForNight(db, schedule, night);
    }
    if (night.finished_at_ms() != 0 && schedule.alert_failures())
      failed = NewlyFailedBenchmarks(db, night);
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
    if (!failed.empty())
      db::QueueAlert(db, schedule.webhooks(), AlertOfFailedBenchmarks(night, failed), Now());
    if (!inquiry) return absl::OkStatus();
    return inquiries_.StoreNew(db, absl::StrCat("night-", night.id()),
                               vault().Read(Vault::Of(record)), *inquiry);
  }));
  inquiries_.Wake();
  alerts_.Wake();
  return absl::OkStatus();
}

absl::Status Schedules::CheckMayStart(disk::ScheduleRecord& record) {
  RETURN_IF_ERROR(ExamineNight(record));
  const v1::Schedule& schedule = record.schedule();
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
  return absl::OkStatus();
}

absl::StatusOr<Submission> Schedules::MakeNight(const disk::ScheduleRecord& record,
                                                const std::string& request_id,
                                                const Abandoned& abandoned) {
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
  return MakeSubmission(record.schedule().user(), request, mirrors_.For(abandoned),
                        v1::ORIGIN_SCHEDULE);
}

absl::Status Schedules::StartNight(disk::ScheduleRecord& record, const Submission& night) {
  RETURN_IF_ERROR(CheckMayStart(record));
  ASSIGN_OR_RETURN(const v1::Job job, coordinator_.Submit(night));
  record.set_last_job_id(job.id());
  record.set_examined(false);
  record.mutable_schedule()->clear_problem();
  return absl::OkStatus();
}

absl::Status Schedules::NoteFiring(disk::ScheduleRecord& record, const absl::Status& started) {
  v1::Schedule& schedule = *record.mutable_schedule();
  if (!started.ok()) {
    const std::string problem = Shorten(started.message(), 500);
    if (problem != schedule.problem())
      LogWarning("schedule ", schedule.name(), " starts no job: ", problem);
    schedule.set_problem(problem);
  }
  // A repository that is out of reach may be back soon, while a night that overlaps is left out.
  if (started.ok() || absl::IsFailedPrecondition(started)) {
    record.set_settled_at_ms(Now());
  } else {
    retry_at_ms_[schedule.id()] = Now() + absl::ToInt64Milliseconds(kFetchAgainAfter);
  }
  return Save(record);
}

void Schedules::Fire(const disk::ScheduleRecord& due, const std::string& request_id,
                     const Abandoned& abandoned) {
  const int64_t id = due.schedule().id();
  const absl::StatusOr<Submission> night = MakeNight(due, request_id, abandoned);
  const std::lock_guard lock(mutex_);
  // A schedule that is paused, removed or replaced abandons its errand under the same lock.
  if (abandoned()) return;
  const absl::Status saved = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(
        std::optional<disk::ScheduleRecord> record,
        data_.database().Get([&](db::Connection& db) { return db::GetSchedule(db, id); }));
    if (!record) return absl::OkStatus();
    return NoteFiring(*record, night.ok() ? StartNight(*record, *night) : night.status());
  }();
  if (saved.ok()) return;
  LogWarning("schedule ", due.schedule().name(), ": ", saved.message());
  retry_at_ms_[id] = Now() + absl::ToInt64Milliseconds(absl::Seconds(5));
}

void Schedules::Stop() {
  chore_.Stop();
  firings_.Stop();
}

absl::StatusOr<absl::Duration> Schedules::Tend(int64_t id) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(
      std::optional<disk::ScheduleRecord> record,
      data_.database().Get([&](db::Connection& db) { return db::GetSchedule(db, id); }));
  if (!record) return absl::InfiniteDuration();
  RETURN_IF_ERROR(ExamineNight(*record));
  const v1::Schedule& schedule = record->schedule();
  if (schedule.paused()) return absl::InfiniteDuration();
  if (firings_.IsUnderWay(id)) return absl::Minutes(1);
  ASSIGN_OR_RETURN(const Cron cron, Cron::Parse(schedule.cron(), schedule.zone()));
  const absl::Time now = absl::FromUnixMillis(Now());
  // A clock that was far ahead and has been put right must not silence it for that long.
  if (absl::FromUnixMillis(record->settled_at_ms()) > now + absl::Hours(24)) {
    record->set_settled_at_ms(absl::ToUnixMillis(now));
    RETURN_IF_ERROR(Save(*record));
  }
  const absl::Time due = cron.NextAfter(absl::FromUnixMillis(record->settled_at_ms()));
  if (due > now) return due - now;
  const absl::Duration pause = absl::FromUnixMillis(retry_at_ms_[id]) - now;
  if (pause > absl::ZeroDuration() && pause <= kFetchAgainAfter) return pause;

  const absl::Status allowed = CheckMayStart(*record);
  if (allowed.ok()) {
    firings_.Start(id, [this, own = *record,
                        request_id = absl::StrCat("schedule-", id, "-", absl::ToUnixSeconds(due))](
                           const Abandoned& abandoned) { Fire(own, request_id, abandoned); });
    return absl::Minutes(1);
  }
  // The last night may have ended while the server was down, and its agent not have said so yet.
  if (!record->examined() && record->last_job_id() != 0 && absl::ToUnixMillis(due) < born_at_ms_) {
    return absl::Minutes(1);
  }
  RETURN_IF_ERROR(NoteFiring(*record, allowed));
  return absl::ZeroDuration();
}

absl::StatusOr<absl::Duration> Schedules::TendAll() {
  ASSIGN_OR_RETURN(const std::vector<db::ScheduleName> all,
                   data_.database().Get(db::ListScheduleNames));
  absl::Duration rest = absl::InfiniteDuration();
  absl::Status trouble;
  for (const db::ScheduleName& each : all) {
    const absl::StatusOr<absl::Duration> wait = Tend(each.id);
    trouble.Update(Annotate(wait.status(), "schedule " + each.name));
    rest = std::min(rest, wait.value_or(absl::ZeroDuration()));
  }
  has_schedules_ = rest != absl::InfiniteDuration();
  RETURN_IF_ERROR(trouble);
  return rest;
}

}  // namespace benchlane::server
