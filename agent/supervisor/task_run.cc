#include "agent/supervisor/task_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "absl/time/clock.h"
#include "agent/runtime/view.h"
#include "agent/supervisor/cpus.h"
#include "agent/supervisor/inspection.h"
#include "agent/supervisor/process_tree.h"
#include "agent/supervisor/supervisor.h"
#include "lib/base/text.h"
#include "lib/metrics/load/load.h"

namespace benchlane::agent {

sigset_t BecomeSupervisor() {
  prctl(PR_SET_NAME, kSupervisorName);
  fcntl(kControlFd, F_SETFD, FD_CLOEXEC);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGCONT, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

v1::Outcome FaultOf(const absl::Status& error) {
  v1::Outcome fault;
  fault.set_ending(absl::IsInvalidArgument(error) ? v1::Outcome::ENDING_FAILED
                   : absl::IsCancelled(error)     ? v1::Outcome::ENDING_STOPPED
                                                  : v1::Outcome::ENDING_FAULT);
  fault.set_reason(Shorten(error.message(), 1000));
  return fault;
}

TaskRun::TaskRun(const disk::Launch& launch, TaskLogs logs)
    : launch_(launch),
      log_(std::move(logs.log), launch.spec().max_log_bytes()),
      service_log_(std::move(logs.service_log)) {}

// This process enters the command's view too.
absl::StatusOr<Child> TaskRun::Start(const Fd& variables) {
  const bool swept = metrics::IsSwept(launch_.spec().command());
  if (swept) RETURN_IF_ERROR(sweep_.Open(launch_, std::move(service_log_)));
  if (launch_.own_code().mounted()) RETURN_IF_ERROR(EnterView(launch_.own_code()));
  return swept ? sweep_.Start(launch_, variables.get())
               : StartChild(launch_, -1, variables.get(), [&] { BecomeCommand(launch_); });
}

v1::Outcome TaskRun::Run(const sigset_t& signals, std::function<void(int64_t)> before_timing) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const absl::Time started = absl::Now();
  const v1::TaskSpec& spec = launch_.spec();
  const Fd after_setup(spec.command().setup().empty() ? -1 : memfd_create("env", MFD_CLOEXEC));
  absl::StatusOr<Child> child = Start(after_setup);
  if (!child.ok()) return FaultOf(absl::InternalError(child.status().message()));
  const Cpus cpus = AllowedCpus();
  if (spec.has_duet()) turns_ = std::make_unique<TurnTaker>(launch_);
  watch_ = std::make_unique<Watch>(spec, *std::move(child), log_, meter_, turns_.get(), signals,
                                   std::move(before_timing));
  if (sweep_.service_log() != nullptr)
    watch_->FollowService(sweep_.TakeServiceOutput(), *sweep_.service_log());
  watch_->RunCommand();
  const bool clean = watch_->EndTree();
  v1::Outcome outcome = watch_->Conclude();
  sweep_.Report(outcome);
  outcome.mutable_contention()->set_cpus(FormatCpuList(cpus));
  outcome.mutable_contention()->set_cpu_count(static_cast<int>(cpus.size()));
  meter_.Report(cpus, outcome);
  if (turns_) turns_->Report(outcome);
  if (!clean) outcome.add_notes(survivors_ = DescribeSurvivors(Descendants()));
  InspectRun(launch_, after_setup, started, outcome);
  return outcome;
}

bool TaskRun::FlushLogs() {
  return log_.Flush() && (sweep_.service_log() == nullptr || sweep_.service_log()->Flush());
}

void TaskRun::OutlastSurvivors() {
  if (!survivors_.empty()) watch_->KillTree(absl::InfiniteDuration());
}

}  // namespace benchlane::agent
