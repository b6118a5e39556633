#include "agent/supervisor/supervisor.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/time/clock.h"
#include "agent/supervisor/contained/outside.h"
#include "agent/supervisor/cpus.h"
#include "agent/supervisor/shell_settings.h"
#include "agent/supervisor/task_run.h"

namespace benchlane::agent {
namespace {

absl::StatusOr<Fd> CreateLog(const fs::path& path) {
  return OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
}

}  // namespace

Fd ConnectToSupervisor(const TaskFolder& folder) {
  return Fd(open(folder.control().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

void NoteBeginning(const TaskFolder& folder, const v1::TaskSpec& spec, absl::Duration when,
                   int64_t setup_bytes) {
  if (!spec.command().setup().empty())
    ReplaceFile(folder.setup_bytes(), absl::StrCat(setup_bytes)).IgnoreError();
  if (!UsesAccelerators(spec)) return;
  ReplaceFile(folder.began(), absl::StrCat(absl::ToInt64Nanoseconds(when))).IgnoreError();
}

int Supervise(const TaskFolder& folder) {
  const sigset_t signals = BecomeSupervisor();
  const absl::StatusOr<disk::Launch> launch = ReadMessage<disk::Launch>(folder.launch());
  if (!launch.ok()) return 1;
  const v1::TaskSpec& spec = launch->spec();
  absl::StatusOr<Fd> log = CreateLog(folder.log());
  if (!log.ok()) return 1;
  absl::StatusOr<Fd> served = spec.command().has_service() ? CreateLog(folder.service_log()) : Fd();
  const std::vector<std::string> unmet =
      spec.has_shell() ? AdoptShellSettings(spec.shell()) : std::vector<std::string>();
  const bool pinned = PinNear(ParseCpuList(ReadFile(folder.near_cpus()).value_or("")));

  v1::Outcome outcome;
  std::unique_ptr<TaskRun> run;
  if (!served.ok()) {
    outcome = FaultOf(served.status());
  } else if (launch->has_container()) {
    outcome = SuperviseContainer(folder, *launch, signals, {*std::move(log), *std::move(served)});
  } else {
    run = std::make_unique<TaskRun>(*launch, TaskLogs{*std::move(log), *std::move(served)});
    outcome = run->Run(signals, [&](int64_t setup_bytes) {
      NoteBeginning(folder, spec, Monotonic(), setup_bytes);
    });
  }
  if (outcome.has_contention()) {
    outcome.mutable_contention()->set_pinned(pinned);
    if (!GetEnv("BENCHLANE_IGNORE_CONTENTION").empty())
      outcome.mutable_contention()->clear_waited_seconds();
  }
  outcome.mutable_notes()->MergeFrom(launch->notes());
  for (const std::string& setting : unmet) {
    outcome.add_notes("it ran without its shell's " + setting +
                      ", which the private agent may not take; `benchlane local stop` mends that");
  }
  const bool stuck = run && !run->survivors().empty();
  if (stuck) ReplaceFile(folder.stuck(), run->survivors()).IgnoreError();
  // Waits out a full disk, unless the folder is removed.
  while (PathExists(folder.launch()) &&
         !((!run || run->FlushLogs()) &&
           ReplaceFile(folder.outcome(), outcome.SerializeAsString()).ok())) {
    absl::SleepFor(kBetweenWrites);
  }
  if (stuck) {
    run->OutlastSurvivors();
    unlink(folder.stuck().c_str());
  }
  close(kControlFd);  // The agent waits for this, and need not wait for the exit too.
  return 0;
}

}  // namespace benchlane::agent
