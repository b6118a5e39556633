#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <string>

#include "agent/supervisor/command.h"
#include "agent/supervisor/cost_meter.h"
#include "agent/supervisor/log_file.h"
#include "agent/supervisor/supervisor.h"
#include "agent/supervisor/turns.h"

namespace benchlane::agent {

// While the disk is full.
inline constexpr absl::Duration kBetweenWrites = absl::Milliseconds(200);

// Follows one command and all that it starts.
class Watch {
 public:
  // `before_timing` gets the log's size when `setup` is done, while the command waits to begin.
  // `turns` is null outside a duet.
  Watch(const v1::TaskSpec& spec, Child child, LogFile& log, CostMeter& meter, TurnTaker* turns,
        const sigset_t& signals, std::function<void(int64_t)> before_timing);

  // Keeps the output of the command's service too.
  void FollowService(Fd output, LogFile& log);

  // Until the command ends, or must be ended.
  void RunCommand();

  // False if some of the tree outlives SIGKILL.
  bool EndTree();

  bool KillTree(absl::Duration patience);

  // Takes the last of the output, and keeps no more.
  v1::Outcome Conclude();

 private:
  struct Stream {
    Fd pipe;
    LogFile* log = nullptr;
  };

  // The first ending stands.
  void End(v1::Outcome::Ending ending, const std::string& reason = "");
  // True if the tree ends within the time that the command has for that. A stop cuts it short.
  bool WindUp();
  bool WaitForTree(absl::Duration patience);
  // Handles what happens next, or nothing if `until` comes first.
  void Step(absl::Duration until);
  void ReadSignals();
  void ReadControl();
  void Shake();
  void BeginCommand();
  absl::Duration Paused() const;
  // Takes what the pipe holds now, and does not chase a process that keeps writing.
  void DrainOutput();
  bool ReadOutput(Stream& stream);
  // A service has a timeout of its own, and on the later nodes the first one decides.
  bool HasLimits() const { return !command_.has_service() || (timing_ && first_node_); }

  const v1::Command& command_;
  const bool first_node_;
  const std::function<void(int64_t)> before_timing_;
  Child child_;
  Stream output_, service_;
  CostMeter& meter_;
  TurnTaker* const turns_;
  const Fd signals_;
  int control_ = kControlFd;
  const std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kChunkBytes);
  // `setup` and the command each get the whole timeout.
  absl::Duration began_ = Monotonic();
  // Less the pauses before it.
  absl::Duration last_output_ = began_;
  // `setup` is done, and the command waits to begin.
  bool ready_ = false;
  bool timing_ = false;
  bool paused_ = false;
  bool stop_asked_ = false;
  bool tree_gone_ = false;
  v1::Outcome outcome_;
};

}  // namespace benchlane::agent
