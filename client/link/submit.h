#pragma once

#include <utility>

#include "client/link/job_request.h"
#include "client/link/session.h"

namespace benchlane::client {

// Checks the job, connects, ships what the server lacks of its source and submits it. A bad job is
// refused before a server is reached or started.
absl::StatusOr<std::pair<Session, v1::Job>> SubmitJob(const JobRequest& request, bool gate);

absl::StatusOr<v1::Job> RetryJob(Session& session, int64_t job_id);

}  // namespace benchlane::client
