#include "agent/supervisor/serving/sweep_link.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "agent/supervisor/serving/conductor.h"
#include "lib/base/text.h"

namespace benchlane::agent {

absl::Status SweepLink::Open(const disk::Launch& launch, Fd service_log) {
  report_ = Fd(memfd_create("sweep", MFD_CLOEXEC));
  if (!report_.valid()) return ErrnoError("cannot start the command");
  const v1::TaskSpec& spec = launch.spec();
  if (!spec.command().has_service()) return absl::OkStatus();
  ASSIGN_OR_RETURN(service_pipe_, MakeOutputPipe(launch));
  // It counts among the artifacts, and must leave them room.
  service_log_.emplace(std::move(service_log),
                       std::min(spec.max_log_bytes(), spec.max_artifact_bytes() / 2));
  return absl::OkStatus();
}

absl::StatusOr<Child> SweepLink::Start(const disk::Launch& launch, int variables) {
  const Fd service_output = std::move(service_pipe_.second);
  return StartChild(launch, -1, variables,
                    [&] { Conduct(launch, service_output.get(), report_.get()); });
}

void SweepLink::Report(v1::Outcome& outcome) const {
  if (!report_.valid()) return;
  v1::Sweep& sweep = *outcome.mutable_sweep();
  if (lseek(report_.get(), 0, SEEK_SET) != 0 || !sweep.ParseFromFileDescriptor(report_.get()))
    sweep.Clear();
  if (outcome.ending() != v1::Outcome::ENDING_EXITED) {
    // The supervisor ended the service itself.
    sweep.clear_service_at_fault();
  } else if (!sweep.fault().empty()) {
    outcome.set_ending(v1::Outcome::ENDING_FAILED);
    outcome.set_reason(Shorten(sweep.fault(), 1000));
  }
  // Only the reason is masked.
  sweep.clear_fault();
}

}  // namespace benchlane::agent
