#include "server/schedules/schedules.h"

#include <algorithm>

#include "db/alerts.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/remarks.h"
#include "db/schedules.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/git_source.h"
#include "server/coordinator/owner.h"
#include "server/schedules/cron.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

constexpr size_t kMaxSchedules = 1000;

// What the job's first case runs.
absl::StatusOr<std::string> DescribeFollowed(const Submission& job,
                                             const v1::AddScheduleRequest& request) {
  v1::CaseSpec spec;
  CHECK(spec.ParseFromString(job.cases[0].spec));
  const v1::VariantSpec& variant = spec.variants(0);
  const bool ships = !job.job.source().manifest().empty();
  if (!request.job().definition().against().empty())
    return Invalid("a schedule cannot run --against");
  if (job.has_duet) {
    return Invalid(
        "the times of a duet enter no history, so a schedule would have nothing to watch; ",
        "compare the variants in pairs");
  }
  if (ships && !request.snapshot()) {
    return Invalid("the job ships a folder, which a schedule takes only as a snapshot");
  }
  if (request.schedule().bisect() && !variant.has_git()) {
    return Invalid("--bisect needs commits to search; give the job source: {git: URL, ref: main}");
  }
  if (variant.has_git()) return absl::StrCat(variant.git().ref(), " of ", variant.git().url());
  if (ships) return "a snapshot, " + job.job.source().manifest().substr(0, 8);
  return variant.workdir().empty() ? "no source" : ToUtf8("the workdir " + variant.workdir());
}

absl::StatusOr<std::string> ResolveAnchor(const Submission& job, const std::string& anchor,
                                          const Repositories& repositories) {
  v1::CaseSpec spec;
  CHECK(spec.ParseFromString(job.cases[0].spec));
  const std::string no_tag = absl::StrCat("--anchor: no job has the tag ", Quoted(anchor));
  if (!spec.variants(0).has_git()) return Invalid(no_tag, ", and this one has no git source");
  RETURN_IF_ERROR(spec::CheckGitRef({"--anchor"}, anchor));
  const auto commits = repositories.resolve(spec.variants(0).git().url(), {anchor});
  if (!commits.ok()) return Annotate(commits.status(), no_tag);
  return commits->front();
}

absl::Status CheckWebhooksExist(db::Connection& db, const v1::Schedule& schedule) {
  std::vector<std::string> known;
  for (const v1::Webhook& webhook : db::ListWebhooks(db)) known.push_back(webhook.name());
  for (const std::string& name : schedule.webhooks()) {
    if (std::ranges::count(known, name) != 0) continue;
    const std::string hint = DidYouMean(name, known);
    return NotFound("no webhook is named ", Quoted(name),
                    hint.empty() ? "; an admin adds one with `benchlane webhook add`" : hint);
  }
  return absl::OkStatus();
}

absl::StatusOr<disk::ScheduleRecord> FindSchedule(db::Connection& db,
                                                  const std::string& name_or_id) {
  std::vector<std::string> names;
  int64_t id = 0;
  for (const db::ScheduleName& each : db::ListScheduleNames(db)) {
    if (each.name == name_or_id || (id == 0 && absl::StrCat(each.id) == name_or_id)) id = each.id;
    names.push_back(each.name);
  }
  if (std::optional<disk::ScheduleRecord> record = db::GetSchedule(db, id))
    return *std::move(record);
  return NotFound("no schedule is named ", Quoted(name_or_id), DidYouMean(name_or_id, names));
}

absl::Status CheckMayChange(const v1::Token& caller, const v1::Schedule& schedule) {
  return CheckOwner(caller, schedule.user(), "the schedule " + Quoted(schedule.name()),
                    "change it");
}

v1::Schedule ShowSchedule(db::Connection& db, const disk::ScheduleRecord& record) {
  v1::Schedule schedule = record.schedule();
  if (const auto job = db::GetJob(db, record.last_job_id())) *schedule.mutable_last_job() = *job;
  const std::vector<v1::Inquiry> latest = db::InquiriesOfNights(db, schedule.name());
  if (schedule.problem().empty() && !latest.empty() &&
      latest[0].phase() == v1::Inquiry::PHASE_FAILED &&
      latest[0].night_job_id() == record.last_job_id()) {
    schedule.set_problem(absl::StrCat("inquiry ", latest[0].id(), " into its last night failed"));
  }
  const absl::StatusOr<Cron> cron = Cron::Parse(schedule.cron(), schedule.zone());
  if (cron.ok() && !schedule.paused()) {
    schedule.set_next_at_ms(
        absl::ToUnixMillis(cron->NextAfter(absl::FromUnixMillis(record.settled_at_ms()))));
  }
  return schedule;
}

// Puts the record in the place of the schedule of its name, if there is one and it may.
absl::Status TakePlace(db::Connection& db, const v1::Token& caller, bool replace,
                       disk::ScheduleRecord& record) {
  const std::vector<db::ScheduleName> all = db::ListScheduleNames(db);
  const auto same = std::ranges::find(all, record.schedule().name(), &db::ScheduleName::name);
  if (same == all.end()) {
    return all.size() < kMaxSchedules
               ? absl::OkStatus()
               : Invalid("the server has its limit of ", kMaxSchedules, " schedules");
  }
  const disk::ScheduleRecord old = db::GetSchedule(db, same->id).value_or(disk::ScheduleRecord());
  if (!replace && old.request_id() != record.request_id()) {
    return absl::AlreadyExistsError(
        absl::StrCat("there is a schedule named ", Quoted(same->name),
                     "; add --replace, or give the job another --name"));
  }
  RETURN_IF_ERROR(CheckMayChange(caller, old.schedule()));
  record.mutable_schedule()->set_id(same->id);
  record.mutable_schedule()->set_paused(old.schedule().paused());
  record.set_last_job_id(old.last_job_id());
  record.set_examined(old.examined());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Schedule> Schedules::Add(const v1::Token& caller,
                                            const v1::AddScheduleRequest& request,
                                            const Abandoned& abandoned) {
  const v1::Schedule& asked = request.schedule();
  RETURN_IF_ERROR(Cron::Parse(asked.cron(), asked.zone()).status());
  // As for a night, so that a bad job or ref is refused now and not at two in the morning.
  ASSIGN_OR_RETURN(const Submission job,
                   MakeSubmission(caller.name(), request.job(), mirrors_.For(abandoned)));
  disk::ScheduleRecord record;
  v1::Schedule& schedule = *record.mutable_schedule() = asked;
  schedule.clear_id();
  schedule.clear_last_job();
  schedule.clear_next_at_ms();
  schedule.clear_problem();
  schedule.set_name(job.job.name());
  schedule.set_user(caller.name());
  ASSIGN_OR_RETURN(*schedule.mutable_follows(), DescribeFollowed(job, request));
  ASSIGN_OR_RETURN(const bool is_tag, data_.database().Get([&](db::Connection& db) {
    return db::FindTag(db, asked.anchor()).has_value();
  }));
  schedule.clear_anchor_commit();
  if (!asked.anchor().empty() && !is_tag) {
    ASSIGN_OR_RETURN(*schedule.mutable_anchor_commit(),
                     ResolveAnchor(job, asked.anchor(), mirrors_.For(abandoned)));
  }
  *record.mutable_definition() = job.definition;
  *record.mutable_source() = request.job().source();
  *record.mutable_secrets() = job.job.secrets();
  record.set_request_id(job.request_id);
  record.set_settled_at_ms(Now());

  const std::lock_guard lock(mutex_);
  const auto keep_blobs = data_.blobs().claims().Hold();
  if (!record.source().manifest().empty()) {
    RETURN_IF_ERROR(CheckSourceIsStored(data_.blobs(), record.source().manifest()));
  }
  v1::Schedule shown;
  RETURN_IF_ERROR(data_.database().Write([&](db::Connection& db) {
    RETURN_IF_ERROR(CheckWebhooksExist(db, schedule));
    RETURN_IF_ERROR(TakePlace(db, caller, request.replace(), record));
    db::PutSchedule(db, record);
    db::RecordEvent(db, Now(), caller.name(), "schedule add", schedule.name());
    shown = ShowSchedule(db, record);
    RETURN_IF_ERROR(db.error());
    return KeepVariables(coordinator_.settings(), Vault::Of(record), job.environment);
  }));
  retry_at_ms_.erase(schedule.id());
  firings_.Abandon(schedule.id());
  has_schedules_ = true;
  Wake();
  return shown;
}

absl::StatusOr<v1::Schedule> Schedules::Change(const v1::Token& caller,
                                               const v1::ChangeScheduleRequest& request,
                                               const Abandoned& abandoned) {
  using Request = v1::ChangeScheduleRequest;
  std::unique_lock lock(mutex_);
  disk::ScheduleRecord record;
  const auto read = [&](db::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(record, FindSchedule(db, request.name_or_id()));
    return CheckMayChange(caller, record.schedule());
  };
  RETURN_IF_ERROR(data_.database().Read(read));
  const char* action = "schedule remove";
  if (request.change() == Request::CHANGE_PAUSE) {
    action = "schedule pause";
    record.mutable_schedule()->set_paused(true);
  } else if (request.change() == Request::CHANGE_RESUME) {
    action = "schedule resume";
    if (record.schedule().paused()) record.set_settled_at_ms(Now());
    record.mutable_schedule()->set_paused(false);
    record.mutable_schedule()->clear_problem();
  } else if (request.change() == Request::CHANGE_RUN_NOW) {
    action = "schedule run-now";
    if (request.request_id().empty() || request.request_id().size() > 100) {
      return Invalid("request_id must be 1 to 100 random characters");
    }
    if (record.run_request_id() != request.request_id()) {
      RETURN_IF_ERROR(CheckMayStart(record));
      const disk::ScheduleRecord before = record;
      lock.unlock();
      ASSIGN_OR_RETURN(const Submission night,
                       MakeNight(before, "run-now-" + request.request_id(), abandoned));
      lock.lock();
      RETURN_IF_ERROR(data_.database().Read(read));
      if (record.request_id() != before.request_id())
        return Precondition("the schedule was replaced meanwhile; ask again");
      if (record.run_request_id() != request.request_id())
        RETURN_IF_ERROR(StartNight(record, night));
      record.set_run_request_id(request.request_id());
    }
  } else if (request.change() != Request::CHANGE_REMOVE) {
    return Invalid("the change must be pause, resume, remove or run-now");
  }
  const v1::Schedule& schedule = record.schedule();
  const bool removes = request.change() == Request::CHANGE_REMOVE;
  v1::Schedule shown;
  RETURN_IF_ERROR(data_.database().Write([&](db::Connection& db) {
    removes ? db::DeleteSchedule(db, schedule.id()) : db::PutSchedule(db, record);
    db::RecordEvent(db, Now(), caller.name(), action, schedule.name());
    shown = ShowSchedule(db, record);
    return absl::OkStatus();
  }));
  if (removes || schedule.paused()) firings_.Abandon(schedule.id());
  if (removes) vault().Erase(Vault::FileOfSchedule(schedule.id()));
  Wake();
  return shown;
}

absl::StatusOr<v1::ListSchedulesResponse> Schedules::List(int64_t after) {
  return data_.database().Get([&](db::Connection& db) {
    v1::ListSchedulesResponse response;
    for (const db::ScheduleName& each : db::ListScheduleNames(db)) {
      if (each.id <= after || response.next() != 0) continue;
      *response.add_schedules() =
          ShowSchedule(db, db::GetSchedule(db, each.id).value_or(disk::ScheduleRecord()));
      if (response.schedules_size() == 100) response.set_next(each.id);
    }
    return response;
  });
}

}  // namespace benchlane::server
