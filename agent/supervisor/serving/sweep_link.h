#pragma once

#include <optional>

#include "agent/supervisor/command.h"
#include "agent/supervisor/log_file.h"
#include "agent/supervisor/task_folder.h"

namespace benchlane::agent {

// The supervisor's side of a command that has a service or a load. Unopened, it does nothing.
class SweepLink {
 public:
  // `service_log` is not valid without a service.
  absl::Status Open(const disk::Launch& launch, Fd service_log);
  // Starts the conductor. `variables` is as for StartChild.
  absl::StatusOr<Child> Start(const disk::Launch& launch, int variables);

  // Null without a service.
  LogFile* service_log() { return service_log_ ? &*service_log_ : nullptr; }
  Fd TakeServiceOutput() { return std::move(service_pipe_.first); }

  // Once the conductor has ended.
  void Report(v1::Outcome& outcome) const;

 private:
  Fd report_;
  std::pair<Fd, Fd> service_pipe_;
  std::optional<LogFile> service_log_;
};

}  // namespace benchlane::agent
