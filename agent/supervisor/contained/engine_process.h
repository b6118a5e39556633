#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "benchlane/disk/records.pb.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// One call of an engine by a supervisor, which stays open to its agent meanwhile. It is killed if
// it outlives this.
class EngineProcess {
 public:
  enum class Event { kEnded, kStopAsked, kShutdown, kReadable, kLate };

  explicit EngineProcess(const sigset_t& signals);
  EngineProcess(const EngineProcess&) = delete;
  ~EngineProcess();

  // Apptainer runs as the launch's user, and the others as the agent.
  absl::Status Start(const std::vector<std::string>& words, const disk::Launch& launch, int output);

  // `readable` may be -1. It is heard before the engine's end.
  Event Await(int readable, absl::Duration deadline, bool heed_end = true);

  bool succeeded() const { return status_ == 0; }

 private:
  const Fd signals_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace benchlane::agent
