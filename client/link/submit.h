#pragma once

#include <optional>
#include <utility>

#include "client/link/job_request.h"
#include "client/link/session.h"
#include "lib/source/snapshot.h"

namespace benchlane::client {

// Checks the job, connects, ships what the server lacks of its source and submits it. A bad job is
// refused before a server is reached or started.
absl::StatusOr<std::pair<Session, v1::Job>> SubmitJob(const JobRequest& request, v1::Gate gate);

// SubmitJob, for a call other than Submit that takes a job. `send` may be called again.
using JobSender = absl::FunctionRef<absl::Status(Session&, const v1::SubmitRequest&)>;
absl::StatusOr<Session> SendJob(const JobRequest& request, v1::Gate gate, JobSender send);

// The folder that the job would ship, or an empty path.
absl::StatusOr<fs::path> ShippedFolder(const JobRequest& request);

// For a dry run: what the job would ship, if anything.
absl::StatusOr<std::optional<source::Snapshot>> PreviewSource(const JobRequest& request,
                                                              const v1::JobDefinition& definition);

// For a dry run: refuses a gate, a ref or a `--keep` as SubmitJob would.
absl::Status CheckWithoutServer(const JobRequest& request, const v1::JobDefinition& definition,
                                v1::Gate gate);

// The job's secrets are taken from this shell. `from_stage` may be empty.
absl::StatusOr<v1::Job> RetryJob(Session& session, const v1::Job& job,
                                 const std::string& from_stage);

}  // namespace benchlane::client
