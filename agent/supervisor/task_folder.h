#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/base/file.h"
#include "lib/base/status.h"

namespace benchlane::agent {

// All that an agent and a task's supervisor share, so that either can end without the other.
class TaskFolder {
 public:
  explicit TaskFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  // A disk::Launch, written by the agent when all is ready.
  fs::path launch() const { return path_ / "launch"; }
  // A FIFO that the supervisor holds open from before its start to its end. A byte stops the task,
  // and a writer learns without any process id whether the supervisor lives and when it ends.
  fs::path control() const { return path_ / "control"; }
  // Created exclusively just before the command starts, so it is also the mark of a start.
  fs::path log() const { return path_ / "log"; }
  // Created before the command starts, if it has a service.
  fs::path service_log() const { return path_ / "service_log"; }
  // $BENCHLANE_OUT.
  fs::path out() const { return path_ / "out"; }
  // $RANK_TABLE_FILE.
  fs::path rank_table() const { return path_ / "rank_table.json"; }
  // The CPUs near its devices, as a list, if it is to be pinned to them.
  fs::path near_cpus() const { return path_ / "near_cpus"; }
  // When the command began after `setup`, in nanoseconds of the monotonic clock.
  fs::path began() const { return path_ / "began"; }
  // How much of the log was printed before that, if the command has a `setup`.
  fs::path setup_bytes() const { return path_ / "setup_bytes"; }
  // The agent's samples of its devices, and the watch::Findings that they came to.
  fs::path journal() const { return path_ / "journal"; }
  fs::path findings() const { return path_ / "findings"; }
  // Names a device outside its lane that one of its processes worked on.
  fs::path strayed() const { return path_ / "strayed"; }
  // Where the supervisor in its container finds the one outside.
  fs::path socket() const { return path_ / "socket"; }
  // A v1::Outcome, written once the log is whole.
  fs::path outcome() const { return path_ / "outcome"; }
  // Names the processes that could not be killed, while there are any.
  fs::path stuck() const { return path_ / "stuck"; }

 private:
  fs::path path_;
};

template <typename Message>
absl::StatusOr<Message> ReadMessage(const fs::path& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  Message message;
  if (!message.ParseFromString(bytes)) return absl::InternalError(path.native() + " is damaged");
  return message;
}

}  // namespace benchlane::agent
