#include "agent/supervisor/cost_meter.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "agent/supervisor/contention.h"
#include "agent/supervisor/process_stat.h"

namespace benchlane::agent {
namespace {

// A command that ends sooner is not sampled at all.
constexpr absl::Duration kFirstLook = absl::Milliseconds(5);

absl::Duration Tick() { return absl::Seconds(1) / sysconf(_SC_CLK_TCK); }

absl::Duration CpuTimeOf(const rusage& usage) {
  return absl::DurationFromTimeval(usage.ru_utime) + absl::DurationFromTimeval(usage.ru_stime);
}

rusage UsageOf(decltype(RUSAGE_SELF) who) {
  rusage usage = {};
  getrusage(who, &usage);
  return usage;
}

// With that of the children that it has waited for, which /proc gives in whole ticks.
absl::Duration CpuTimeOfLiving(pid_t pid) {
  clockid_t clock = 0;
  timespec own = {};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &own);
  const std::optional<ProcessStat> stat = ReadProcessStat(absl::StrCat("/proc/", pid));
  return absl::DurationFromTimespec(own) + (stat ? stat->children_ticks : 0) * Tick();
}

// What a living child and those that it has waited for have used. Linux tells that exactly only of
// one that has stopped, and only through the system call's fifth argument.
rusage UsageOfChild(pid_t pid) {
  rusage usage = {};
  siginfo_t info = {};
  if (kill(pid, SIGSTOP) != 0) return usage;
  syscall(SYS_waitid, P_PID, pid, &info, WSTOPPED | WEXITED | WNOWAIT, &usage);
  kill(pid, SIGCONT);
  return usage;
}

}  // namespace

void CostMeter::Begin(pid_t command, bool after_setup) {
  const std::vector<pid_t> earlier = after_setup ? Descendants() : std::vector{command};
  const rusage reaped = UsageOf(RUSAGE_CHILDREN);
  start_.tree_cpu = CpuTimeOf(reaped);
  if (after_setup) {
    const rusage shell = UsageOfChild(command);
    start_.tree_cpu += CpuTimeOf(shell);
    setup_peak_kb_ = std::max(shell.ru_maxrss, reaped.ru_maxrss);
    for (const ProcessMemory& process : ReadMemoryCounters(earlier))
      setup_peak_kb_ = std::max(setup_peak_kb_, process.high_kb);
  }
  for (const pid_t pid : earlier) {
    if (pid != command || !after_setup) start_.tree_cpu += CpuTimeOfLiving(pid);
  }
  sampler_.emplace(earlier, /*with_memory=*/after_setup);
  start_.stat = ReadFile("/proc/stat").value_or("");
  start_.supervisor_cpu = CpuTimeOf(UsageOf(RUSAGE_SELF));
  start_.clock = Monotonic();
  sample_at_ = start_.clock + kFirstLook;
}

absl::Duration CostMeter::Tend() {
  if (sampler_ && Monotonic() >= sample_at_) {
    sample_at_ = absl::InfiniteDuration();
    sampler_->Start();
  }
  return sample_at_;
}

void CostMeter::Stop() {
  end_.clock = Monotonic();
  end_.stat = ReadFile("/proc/stat").value_or("");
  end_.supervisor_cpu = CpuTimeOf(UsageOf(RUSAGE_SELF));
  if (sampler_) sampler_->Stop();
}

void CostMeter::ReadCpuTime(bool tree_gone) {
  end_.tree_cpu = CpuTimeOf(UsageOf(RUSAGE_CHILDREN));
  if (tree_gone) return;
  for (const pid_t pid : Descendants()) end_.tree_cpu += CpuTimeOfLiving(pid);
}

void CostMeter::Report(const Cpus& cpus, v1::Outcome& outcome) const {
  if (!sampler_ || !outcome.has_wall_ns()) return;
  // The kernel keeps one peak for a shell and all that it has waited for, `setup` included.
  const int64_t largest_kb = outcome.peak_rss_kb() > setup_peak_kb_ ? outcome.peak_rss_kb() : 0;
  outcome.set_peak_memory_kb(sampler_->memory().PeakKb(largest_kb));
  // It keeps no account of children whose parent ignores SIGCHLD, but the looks have seen them.
  const absl::Duration cpu_time =
      std::max(end_.tree_cpu - start_.tree_cpu, sampler_->times().Ran());
  outcome.set_cpu_ns(absl::ToInt64Nanoseconds(cpu_time));

  const auto spent = [&](const Cpus& some) {
    const CpuTimes before = ParseCpuTimes(start_.stat, some, Tick());
    const CpuTimes after = ParseCpuTimes(end_.stat, some, Tick());
    return CpuTimes{after.busy - before.busy, after.stolen - before.stolen, after.all - before.all};
  };
  const CpuRecord record{.wall = end_.clock - start_.clock,
                         .command = cpu_time,
                         .supervisor = end_.supervisor_cpu - start_.supervisor_cpu,
                         .seen = sampler_->times(),
                         .spent = spent,
                         .tick = Tick()};
  SetLoad(record, cpus, *outcome.mutable_contention());
  if (!record.seen.by_cpus.empty()) {
    outcome.mutable_contention()->set_waited_seconds(absl::ToDoubleSeconds(DelayByOthers(record)));
  }
}

}  // namespace benchlane::agent
