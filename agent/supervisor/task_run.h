#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/supervisor/serving/sweep_link.h"
#include "agent/supervisor/watch.h"

namespace benchlane::agent {

struct TaskLogs {
  Fd log;
  // Not valid without a service.
  Fd service_log;
};

// Names this process as a supervisor, and returns the signals that it has blocked to read them.
sigset_t BecomeSupervisor();

// One command from its start to its outcome, as the child of this process: on the host, or in the
// container that this process is in.
class TaskRun {
 public:
  TaskRun(const disk::Launch& launch, TaskLogs logs);

  // `before_timing` gets the log's size when `setup` is done.
  v1::Outcome Run(const sigset_t& signals, std::function<void(int64_t)> before_timing);

  // False while a full disk refuses some of the output.
  bool FlushLogs();

  // Describes the processes that outlived SIGKILL. Empty as a rule.
  const std::string& survivors() const { return survivors_; }
  // Returns when there are none.
  void OutlastSurvivors();

 private:
  absl::StatusOr<Child> Start(const Fd& variables);

  const disk::Launch& launch_;
  LogFile log_;
  Fd service_log_;
  SweepLink sweep_;
  CostMeter meter_;
  std::unique_ptr<TurnTaker> turns_;
  std::unique_ptr<Watch> watch_;
  std::string survivors_;
};

v1::Outcome FaultOf(const absl::Status& error);

}  // namespace benchlane::agent
