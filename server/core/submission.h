#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "benchlane/v1/user_service.pb.h"
#include "db/cases.h"

namespace benchlane::server {

// A job that is checked and expanded, and yet to be stored.
struct Submission {
  v1::Job job;
  std::string request_id;
  v1::JobDefinition definition;
  disk::Variables environment;
  std::vector<db::NewCase> cases;
};

absl::StatusOr<Submission> MakeSubmission(const std::string& user,
                                          const v1::SubmitRequest& request);

// The parent's failed and cancelled cases, with the specs and source that they had.
absl::StatusOr<Submission> MakeRetry(db::Connection& db, const std::string& user,
                                     const v1::RetryRequest& request);

}  // namespace benchlane::server
