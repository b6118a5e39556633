#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/tasks/workspaces.h"
#include "lib/base/hash.h"

namespace benchlane::agent {

// An output over this size is a load on the machine that sends it.
inline constexpr int64_t kLargeOutputBytes = int64_t{8} << 20;

// The calls by which a task's outputs reach the server.
struct Uplink {
  // Returns the output's size on the server.
  std::function<absl::StatusOr<int64_t>(const v1::AppendRequest&)> append;
  std::function<absl::Status(const v1::FinishRequest&)> finish;
  // Returns when a large output may be read and sent.
  std::function<void()> wait_for_turn = [] {};
  // Optional: `append` for each request that its argument gives, until that gives null.
  using NextAppend = std::function<const v1::AppendRequest*()>;
  std::function<absl::StatusOr<int64_t>(const NextAppend&)> append_many;
};

// How far the upload of one output has come.
struct Upload {
  // A guess at the server's size, which is corrected.
  int64_t sent = 0;
  // What is sent is hashed on the way, so that the end need not read it again.
  int64_t hashed = 0;
  Sha256 hasher;
};

// Whatever these send has the task's secrets masked.

// Sends more of the log, or of its service's: all so far, unless that is very much.
absl::Status SendLog(const std::string& token, const TaskFolder& task, const Uplink& uplink,
                     Upload& upload, bool of_service = false);

// Sends the rest of an ended task's log, its artifacts, telemetry and outcome. Safe to repeat.
absl::Status DeliverTask(const std::string& token, StateFolder& state, Workspaces& workspaces,
                         const Uplink& uplink, Upload& log);

// Ends a task of which nothing else can be sent.
absl::Status DeliverOutcome(const std::string& token, const v1::Outcome& outcome,
                            const Uplink& uplink);

}  // namespace benchlane::agent
