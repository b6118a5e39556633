#pragma once

#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/forge/pull_request.h"
#include "lib/format/listing.h"

namespace benchlane::client {

enum class CheckState { kPending, kPassed, kFailed, kUnknown };

// The API of a pull request's host. A call is tried three times where that may help.
class Forge {
 public:
  explicit Forge(PullRequest pull) : pull_(std::move(pull)) {}

  // Edits the comment of the token's user that begins with `marker`, or else writes one.
  absl::Status KeepComment(const std::string& marker, const std::string& text);

  absl::Status SetStatus(const std::string& commit, const std::string& name, CheckState state,
                         const std::string& description);

 private:
  absl::StatusOr<Json> Call(const char* method, const std::string& path, const Json& body = {});
  absl::Status WithRetries(absl::FunctionRef<absl::Status()> attempt);
  // The id, or nothing.
  absl::StatusOr<std::string> FindOwnComment(const std::string& list, const std::string& marker);
  absl::Status SetCheckRun(Json run, CheckState state);

  PullRequest pull_;
  // What the latest answer asked for.
  absl::Duration pause_;
  // On Gitee, which has no statuses.
  std::string check_run_;
};

}  // namespace benchlane::client
