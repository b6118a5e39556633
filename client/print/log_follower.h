#pragma once

#include <functional>
#include <map>
#include <optional>

#include "client/link/session.h"

namespace benchlane::client {

// Streams the logs of a job's runs, one whole log after another.
class LogFollower {
 public:
  struct Hooks {
    std::function<void(const v1::Run&, const v1::Attempt&)> begin;
    ByteSink bytes;
  };

  // Without `node`, it follows each attempt's first. `artifact` is empty, or a service's log.
  LogFollower(Session& session, int64_t job_id, Hooks hooks, std::optional<int> node = std::nullopt,
              std::string artifact = "")
      : session_(session),
        job_id_(job_id),
        hooks_(std::move(hooks)),
        node_(node),
        artifact_(std::move(artifact)) {}

  // Follows to its end every attempt that has started and was not yet shown.
  absl::Status CatchUp();

 private:
  Session& session_;
  const int64_t job_id_;
  const Hooks hooks_;
  const std::optional<int> node_;
  const std::string artifact_;
  int64_t cursor_ = 0;
  std::map<int64_t, int> attempts_seen_;  // By run.
};

}  // namespace benchlane::client
