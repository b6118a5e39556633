#include "agent/supervisor/supervisor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "absl/time/clock.h"
#include "agent/runtime/view.h"
#include "agent/supervisor/command.h"
#include "agent/supervisor/cost_meter.h"
#include "agent/supervisor/cpus.h"
#include "agent/supervisor/inspection.h"
#include "agent/supervisor/log_file.h"
#include "agent/supervisor/process_tree.h"
#include "agent/supervisor/serving/sweep_link.h"
#include "agent/supervisor/shell_settings.h"
#include "agent/supervisor/watch.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/metrics/load/load.h"

namespace benchlane::agent {
namespace {

sigset_t BecomeSupervisor() {
  prctl(PR_SET_NAME, kSupervisorName);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kControlFd, F_SETFD, FD_CLOEXEC);
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGCONT, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Waits out a full disk, unless the folder is removed.
void WriteOutcome(const TaskFolder& folder, LogFile& log, LogFile* service_log,
                  const v1::Outcome& outcome) {
  while (PathExists(folder.launch()) &&
         !(log.Flush() && (service_log == nullptr || service_log->Flush()) &&
           ReplaceFile(folder.outcome(), outcome.SerializeAsString()).ok())) {
    absl::SleepFor(kBetweenWrites);
  }
}

// This process enters the command's view too.
absl::StatusOr<Child> StartCommand(const TaskFolder& folder, const disk::Launch& launch,
                                   const Fd& variables, SweepLink& sweep) {
  const bool swept = metrics::IsSwept(launch.spec().command());
  if (swept) RETURN_IF_ERROR(sweep.Open(folder, launch));
  if (launch.own_code().mounted()) RETURN_IF_ERROR(EnterView(launch.own_code()));
  return swept ? sweep.Start(launch, variables.get())
               : StartChild(launch, -1, variables.get(), [&] { BecomeCommand(launch); });
}

}  // namespace

Fd ConnectToSupervisor(const TaskFolder& folder) {
  return Fd(open(folder.control().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

int Supervise(const TaskFolder& folder) {
  const sigset_t signals = BecomeSupervisor();
  const absl::StatusOr<disk::Launch> launch = ReadMessage<disk::Launch>(folder.launch());
  if (!launch.ok()) return 1;
  absl::StatusOr<Fd> log_fd = OpenFile(folder.log(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (!log_fd.ok()) return 1;
  LogFile log(*std::move(log_fd), launch->spec().max_log_bytes());

  const std::vector<std::string> unmet = launch->spec().has_shell()
                                             ? AdoptShellSettings(launch->spec().shell())
                                             : std::vector<std::string>();
  const bool pinned = PinNear(ParseCpuList(ReadFile(folder.near_cpus()).value_or("")));
  const absl::Time started = absl::Now();
  const v1::TaskSpec& spec = launch->spec();
  const Fd after_setup(spec.command().setup().empty() ? -1 : memfd_create("env", MFD_CLOEXEC));
  SweepLink sweep;
  absl::StatusOr<Child> child = StartCommand(folder, *launch, after_setup, sweep);
  if (!child.ok()) {
    v1::Outcome fault;
    fault.set_ending(v1::Outcome::ENDING_FAULT);
    fault.set_reason(ToUtf8(child.status().message()));
    WriteOutcome(folder, log, nullptr, fault);
    return 0;
  }
  const Cpus cpus = AllowedCpus();
  CostMeter meter;
  const auto turns = spec.has_duet() ? std::make_unique<TurnTaker>(*launch) : nullptr;
  Watch watch(spec, *std::move(child), log, meter, turns.get(), signals, [&] {
    if (!UsesAccelerators(spec)) return;
    ReplaceFile(folder.began(), absl::StrCat(absl::ToInt64Nanoseconds(Monotonic()))).IgnoreError();
  });
  if (sweep.service_log() != nullptr)
    watch.FollowService(sweep.TakeServiceOutput(), *sweep.service_log());
  watch.RunCommand();
  const bool clean = watch.EndTree();
  v1::Outcome outcome = watch.Conclude();
  sweep.Report(outcome);
  for (const std::string& note : unmet) outcome.add_notes(note);
  v1::Contention& contention = *outcome.mutable_contention();
  contention.set_cpus(FormatCpuList(cpus));
  contention.set_cpu_count(static_cast<int>(cpus.size()));
  contention.set_pinned(pinned);
  meter.Report(cpus, outcome);
  if (turns) turns->Report(outcome);
  if (!clean) {
    const std::string survivors = DescribeSurvivors(Descendants());
    outcome.add_notes(survivors);
    ReplaceFile(folder.stuck(), survivors).IgnoreError();
  }
  InspectRun(*launch, after_setup, started, outcome);
  WriteOutcome(folder, log, sweep.service_log(), outcome);
  if (!clean) {
    watch.KillTree(absl::InfiniteDuration());
    unlink(folder.stuck().c_str());
  }
  close(kControlFd);  // The agent waits for this, and need not wait for the exit too.
  return 0;
}

}  // namespace benchlane::agent
