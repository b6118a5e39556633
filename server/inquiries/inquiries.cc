#include "server/inquiries/inquiries.h"

#include <algorithm>

#include "db/alerts.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/observations.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/alerts/messages.h"
#include "server/coordinator/owner.h"
#include "server/inquiries/inquiry_jobs.h"
#include "server/inquiries/start.h"
#include "server/verdicts/stored_jobs.h"

namespace benchlane::server {
namespace {

// A schedule looks at no night while it has an inquiry, so that must not wait for ever.
constexpr absl::Duration kLongestWaitOfANight = absl::Hours(24);

// A commit that slows more series than one inquiry takes leads to several.
bool WasAnnounced(db::Connection& db, const v1::Inquiry& inquiry) {
  const std::string& good = inquiry.subjects(0).good_commit();
  return std::ranges::any_of(
      db::InquiriesOfNights(db, inquiry.name()), [&](const v1::Inquiry& other) {
        return other.id() != inquiry.id() && !good.empty() && other.subjects(0).reproduced() &&
               other.subjects(0).good_commit() == good &&
               other.culprit().hash() == inquiry.culprit().hash();
      });
}

// The inquiry's latest job, if it has been submitted, with what it measured if it has finished.
std::optional<InquiryJob> ReadLatestJob(db::Connection& db, const disk::InquiryRecord& record) {
  const std::optional<v1::Job> job =
      db::GetJob(db, db::FindJobByRequest(db, record.inquiry().user(), RequestIdOf(record)));
  if (!job) return std::nullopt;
  InquiryJob latest{*job};
  if (job->finished_at_ms() == 0) {
    latest.stalled = db::CountCasesInState(db, job->id(), v1::STATE_RUNNING) == 0;
    return latest;
  }
  if (auto data = ReadJobData(db, job->id()); data.ok()) latest.data = *std::move(data);
  v1::ListProfilesRequest request;
  request.set_job_id(job->id());
  do {
    const v1::ListProfilesResponse page = db::ListProfiles(db, request);
    latest.profiles.insert(latest.profiles.end(), page.profiles().begin(), page.profiles().end());
    request.set_after(page.next());
  } while (request.after() != 0);
  return latest;
}

}  // namespace

absl::Status Inquiries::StoreNew(db::Connection& db, const std::string& request_id,
                                 const disk::Variables& environment, disk::InquiryRecord& record) {
  v1::Inquiry& inquiry = *record.mutable_inquiry();
  inquiry.set_phase(v1::Inquiry::PHASE_REPRODUCING);
  inquiry.set_summary(inquiry.subjects(0).bad_commit().empty() ? "running the night again"
                                                               : "measuring both ends");
  inquiry.set_created_at_ms(Now());
  db::InsertInquiry(db, request_id, record);
  RETURN_IF_ERROR(db.error());
  has_open_ = true;
  return KeepVariables(coordinator_.settings(), Vault::Of(inquiry), environment);
}

absl::Status Inquiries::Save(disk::InquiryRecord& record) {
  v1::Inquiry& inquiry = *record.mutable_inquiry();
  if (HasEnded(inquiry)) inquiry.set_finished_at_ms(Now());
  // However the search ended, the change itself is confirmed.
  const bool worse = HasEnded(inquiry) && record.alerts() && inquiry.subjects(0).reproduced();
  RETURN_IF_ERROR(database_.Write([&](db::Connection& db) {
    db::UpdateInquiry(db, record);
    if (worse) {
      LogInfo(inquiry.name(), " got worse: ", Printable(inquiry.summary()));
      if (!WasAnnounced(db, inquiry))
        db::QueueAlert(db, record.webhooks(), AlertOfInquiry(inquiry), Now());
    } else if (inquiry.phase() == v1::Inquiry::PHASE_FAILED && record.alert_failures()) {
      db::QueueAlert(db, record.webhooks(), AlertOfFailedInquiry(inquiry), Now());
    }
    return absl::OkStatus();
  }));
  if (!HasEnded(inquiry)) return absl::OkStatus();
  vault().Erase(Vault::FileOfInquiry(inquiry.id()));
  alerts_.Wake();
  return absl::OkStatus();
}

absl::StatusOr<v1::Inquiry> Inquiries::StartBisect(const v1::Token& caller,
                                                   const v1::StartBisectRequest& request,
                                                   const Abandoned& abandoned) {
  const v1::SubmitRequest& job = request.job();
  if (job.request_id().empty() || job.request_id().size() > 100) {
    return Invalid("request_id must be 1 to 100 random characters");
  }
  ASSIGN_OR_RETURN(disk::InquiryRecord record,
                   OpenForUser(caller.name(), request, mirrors_, abandoned));
  const std::string request_id = "bisect-" + job.request_id();
  RETURN_IF_ERROR(database_.Write([&](db::Connection& db) {
    if (const auto earlier =
            db::GetInquiry(db, db::FindInquiryByRequest(db, caller.name(), request_id))) {
      record = *earlier;
      return absl::OkStatus();
    }
    db::RecordEvent(db, Now(), caller.name(), "bisect", record.inquiry().name());
    return StoreNew(db, request_id, VariablesOf(job), record);
  }));
  Wake();
  return record.inquiry();
}

absl::StatusOr<v1::Inquiry> Inquiries::Cancel(const v1::Token& caller, int64_t id) {
  const std::lock_guard lock(mutex_);
  std::optional<disk::InquiryRecord> record;
  ASSIGN_OR_RETURN(const int64_t job_id, database_.Get([&](db::Connection& db) {
    record = db::GetInquiry(db, id);
    return record ? db::FindJobByRequest(db, record->inquiry().user(), RequestIdOf(*record)) : 0;
  }));
  if (!record) return NotFound("there is no inquiry ", id);
  v1::Inquiry& inquiry = *record->mutable_inquiry();
  RETURN_IF_ERROR(CheckOwner(caller, inquiry.user(), absl::StrCat("inquiry ", id), "cancel it"));
  if (HasEnded(inquiry)) return inquiry;
  if (job_id != 0) RETURN_IF_ERROR(coordinator_.Cancel(caller, job_id).status());
  EndInquiry(v1::Inquiry::PHASE_CANCELLED, caller.name() + " cancelled the inquiry", inquiry);
  RETURN_IF_ERROR(Save(*record));
  listings_.Abandon(id);
  listed_.erase(id);
  Wake();
  return inquiry;
}

void Inquiries::Stop() {
  chore_.Stop();
  listings_.Stop();
}

std::optional<CommitList> Inquiries::TakeCommits(int64_t id, const std::string& url,
                                                 const v1::Subject& subject) {
  if (auto listed = listed_.extract(id)) return std::move(listed.mapped());
  listings_.Start(id, [this, id, url, subject](const Abandoned& abandoned) {
    CommitList commits =
        mirrors_.CommitsBetween(url, subject.good_commit(), subject.bad_commit(), abandoned);
    const std::lock_guard lock(mutex_);
    if (!abandoned()) listed_[id] = std::move(commits);
  });
  return std::nullopt;
}

absl::Status Inquiries::Tend(int64_t id) {
  const std::lock_guard lock(mutex_);
  while (true) {
    std::optional<disk::InquiryRecord> record;
    std::optional<InquiryJob> latest;
    RETURN_IF_ERROR(database_.Read([&](db::Connection& db) {
      record = db::GetInquiry(db, id);
      if (record) latest = ReadLatestJob(db, *record);
      return absl::OkStatus();
    }));
    if (!record || HasEnded(record->inquiry())) return absl::OkStatus();
    v1::Inquiry& inquiry = *record->mutable_inquiry();
    if (!latest) {
      ASSIGN_OR_RETURN(Submission submission, MakeInquiryJob(*record));
      submission.environment = vault().Read(Vault::Of(inquiry));
      RETURN_IF_ERROR(coordinator_.Submit(submission).status());
      continue;
    }
    if (latest->job.origin_kind() != v1::ORIGIN_CONFIRM &&
        latest->job.origin_kind() != v1::ORIGIN_BISECT) {
      EndInquiry(v1::Inquiry::PHASE_FAILED, "another job has taken its request id", inquiry);
    } else if (std::ranges::count(inquiry.job_ids(), latest->job.id()) == 0) {
      inquiry.add_job_ids(latest->job.id());
    } else if (latest->job.finished_at_ms() != 0) {
      const auto list = [&](const std::string& url, const v1::Subject& subject) {
        return TakeCommits(id, url, subject);
      };
      if (!AbsorbJob(*latest, list, *record)) return absl::OkStatus();
    } else if (latest->stalled && record->alerts() &&
               absl::Milliseconds(Now() - latest->job.created_at_ms()) > kLongestWaitOfANight) {
      v1::Token owner;
      owner.set_name(inquiry.user());
      RETURN_IF_ERROR(coordinator_.Cancel(owner, latest->job.id()).status());
      EndInquiry(v1::Inquiry::PHASE_FAILED,
                 absl::StrCat("job ", latest->job.id(), " still had no device after a day"),
                 inquiry);
    } else {
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(Save(*record));
  }
}

absl::StatusOr<absl::Duration> Inquiries::TendAll() {
  ASSIGN_OR_RETURN(const std::vector<int64_t> open, database_.Get(db::OpenInquiries));
  has_open_ = !open.empty();
  absl::Status trouble;
  for (const int64_t id : open) trouble.Update(Annotate(Tend(id), absl::StrCat("inquiry ", id)));
  RETURN_IF_ERROR(trouble);
  return absl::InfiniteDuration();
}

}  // namespace benchlane::server
