#include "db/jobs.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "server/api/calls.h"
#include "server/core/releases.h"
#include "server/storage/reparse.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

absl::StatusOr<v1::Job> SubmitWithSource(Backend& backend, const Submission& submission) {
  const std::shared_lock keep_blobs(backend.data.blob_mutex());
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
    if (!call.backend.data.blobs().Has(hash)) missing.add_hashes(hash);
  }
  return missing;
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::SubmitRequest& request) {
  RETURN_IF_ERROR(CheckClientProtocol(request.protocol()));
  ASSIGN_OR_RETURN(const Submission submission,
                   MakeSubmission(call.caller.name(), request, call.backend.mirrors.Resolver()));
  return SubmitWithSource(call.backend, submission);
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::RetryRequest& request) {
  Submission submission;
  RETURN_IF_ERROR(call.database().Read([&](db::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(submission, MakeRetry(db, call.caller.name(), request));
    return absl::OkStatus();
  }));
  return SubmitWithSource(call.backend, submission);
}

absl::StatusOr<v1::Job> Handle(const Call& call, const v1::CancelRequest& request) {
  return call.backend.coordinator.Cancel(call.caller, request.job_id());
}

absl::StatusOr<v1::ReparseResponse> Handle(const Call& call, const v1::ReparseRequest& request) {
  return Reparse(call.backend.data, call.backend.intake, call.caller, request,
                 call.backend.coordinator.settings().clock());
}

}  // namespace benchlane::server
