#pragma once

#include <utility>

#include "client/link/gate.h"
#include "client/link/job_request.h"
#include "client/link/session.h"

namespace benchlane::client {

// Checks the job, connects, ships what the server lacks of its source and submits it. A bad job is
// refused before a server is reached or started.
absl::StatusOr<std::pair<Session, v1::Job>> SubmitJob(const JobRequest& request, Gate gate);

// SubmitJob, for a call other than Submit that takes a job. `send` may be called again.
using JobSender = absl::FunctionRef<absl::Status(Session&, const v1::SubmitRequest&)>;
absl::StatusOr<Session> SendJob(const JobRequest& request, Gate gate, JobSender send);

// The folder that the job would ship, or an empty path.
absl::StatusOr<fs::path> ShippedFolder(const JobRequest& request);

// For a dry run: refuses a gate, a ref or a `--keep` as SubmitJob would.
absl::Status CheckWithoutServer(const JobRequest& request, const v1::JobDefinition& definition,
                                Gate gate);

// `from_stage` may be empty.
absl::StatusOr<v1::Job> RetryJob(Session& session, int64_t job_id, const std::string& from_stage);

}  // namespace benchlane::client
