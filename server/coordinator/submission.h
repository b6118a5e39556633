#pragma once

#include <functional>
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

// What a request to submit or retry brings from the user's shell.
template <typename Request>
disk::Variables VariablesOf(const Request& request) {
  disk::Variables variables;
  *variables.mutable_variables() = request.environment();
  if (request.has_shell()) *variables.mutable_shell() = request.shell();
  *variables.mutable_secrets() = request.secrets();
  return variables;
}

absl::Status AddCase(Submission& submission, int64_t number, const v1::CaseSpec& spec);

// Gives the commit of each ref of a repository.
using RefResolver = std::function<absl::StatusOr<std::vector<std::string>>(
    const std::string& url, const std::vector<std::string>& refs)>;

// `resolve` is called once for each repository that the job names.
absl::StatusOr<Submission> MakeSubmission(const std::string& user, const v1::SubmitRequest& request,
                                          const RefResolver& resolve = nullptr);

// The parent's failed and cancelled cases, with the specs and source that they had, less those that
// a later retry has measured. With a stage to resume at, all cases of a parent that succeeded.
absl::StatusOr<Submission> MakeRetry(db::Connection& db, const std::string& user,
                                     const v1::RetryRequest& request);

}  // namespace benchlane::server
