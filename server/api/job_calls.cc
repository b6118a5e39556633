#include "db/jobs.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/spec/secrets.h"
#include "server/api/calls.h"
#include "server/coordinator/releases.h"
#include "server/history/remarks.h"
#include "server/ingest/reparse.h"
#include "server/storage/removal.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

absl::StatusOr<v1::Job> SubmitWithSource(Backend& backend, const Submission& submission) {
  const auto keep_blobs = backend.data.blobs().claims().Hold();
  for (const v1::Source& source : {submission.job.source(), submission.job.baseline()}) {
    if (source.manifest().empty()) continue;
    RETURN_IF_ERROR(CheckSourceIsStored(backend.data.blobs(), source.manifest()));
  }
  return backend.coordinator.Submit(submission);
}

}  // namespace

absl::StatusOr<v1::HelloResponse> Handle(const Call& call, const v1::HelloRequest& request) {
  RETURN_IF_ERROR(CheckClientProtocol(request.protocol()));
  v1::HelloResponse response;
  response.set_version(BENCHLANE_VERSION);
  response.set_protocol(kProtocol);
  response.set_user(call.caller.name());
  response.set_role(call.caller.role());
  return response;
}

absl::StatusOr<v1::BlobList> Handle(const Call& call, const v1::BlobList& request) {
  v1::BlobList missing;
  for (const std::string& hash : request.hashes()) {
    if (!call.backend.data.blobs().IsSound(hash)) missing.add_hashes(hash);
  }
  return missing;
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::SubmitRequest& request) {
  RETURN_IF_ERROR(CheckClientProtocol(request.protocol()));
  RETURN_IF_ERROR(spec::CheckHoldsNoCredential(request.definition()));
  ASSIGN_OR_RETURN(
      const Submission submission,
      MakeSubmission(call.caller.name(), request, call.backend.mirrors.For(call.abandoned)));
  return SubmitWithSource(call.backend, submission);
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::RetryRequest& request, Resubmit make) {
  const std::lock_guard one_retry(call.backend.retry_mutex);
  std::optional<v1::Job> made_before;
  Submission submission;
  RETURN_IF_ERROR(call.database().Read([&](db::Connection& db) -> absl::Status {
    made_before =
        db::GetJob(db, db::FindJobByRequest(db, call.caller.name(), request.request_id()));
    if (made_before) return absl::OkStatus();
    ASSIGN_OR_RETURN(submission, make(db, call.caller.name(), request));
    return absl::OkStatus();
  }));
  if (made_before) return *made_before;
  return SubmitWithSource(call.backend, submission);
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::CancelRequest& request) {
  return call.backend.coordinator.Cancel(call.caller, request.job_id());
}

absl::StatusOr<v1::ReparseResponse> Handle(const Call& call, const v1::ReparseRequest& request) {
  return Reparse(call.backend.data, call.backend.uploads, call.caller, request, call.now());
}

absl::StatusOr<v1::DeleteResponse> Handle(const Call& call, const v1::DeleteRequest& request) {
  absl::StatusOr<v1::DeleteResponse> deleted =
      DeleteJob(call.backend.data, call.caller, request.job_id(), call.now());
  if (deleted.ok()) call.backend.notifier.NotifyAll();
  return deleted;
}

absl::StatusOr<v1::ExcludeResponse> Handle(const Call& call, const v1::ExcludeRequest& request) {
  return call.database().Answer(
      /*writes=*/true,
      [&](db::Connection& db) { return Exclude(db, call.caller, request, call.now()); });
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::AnnotateRequest& request) {
  return call.database().Answer(/*writes=*/true, [&](db::Connection& db) {
    return AnnotateJob(db, call.caller, request, call.now());
  });
}

}  // namespace benchlane::server
