#include "agent/supervisor/contention.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/supervisor/process_stat.h"
#include "agent/supervisor/process_tree.h"
#include "lib/base/file.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kShortestContention = absl::Milliseconds(500);

int64_t TicksOfProcess(pid_t pid) {
  return ReadProcessStat(absl::StrCat("/proc/", pid)).value_or(ProcessStat()).ticks;
}

}  // namespace

CpuTimes ParseCpuTimes(absl::string_view stat, const Cpus& cpus, absl::Duration tick) {
  CpuTimes times;
  for (absl::string_view line : absl::StrSplit(stat, '\n')) {
    if (!absl::ConsumePrefix(&line, "cpu")) break;
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    std::array<int64_t, 9> numbers{};
    size_t read = 0;
    while (read < std::min(words.size(), numbers.size()) &&
           absl::SimpleAtoi(words[read], &numbers[read])) {
      ++read;
    }
    const auto [cpu, user, nice, system, idle, waiting, irq, soft_irq, stolen] = numbers;
    if (read < numbers.size() || !cpus.contains(static_cast<int>(cpu))) continue;
    const int64_t busy = user + nice + system + irq + soft_irq;
    times.busy += busy * tick;
    times.stolen += stolen * tick;
    times.all += (busy + idle + waiting + stolen) * tick;
  }
  return times;
}

CpuTimes ReadCpuTimes(const Cpus& cpus, bool living_too) {
  const absl::Duration tick = absl::Seconds(1) / sysconf(_SC_CLK_TCK);
  absl::Duration own;
  if (living_too) {
    for (const pid_t pid : Descendants()) own += TicksOfProcess(pid) * tick;
  }
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage = {};
    getrusage(who, &usage);
    own += absl::DurationFromTimeval(usage.ru_utime) + absl::DurationFromTimeval(usage.ru_stime);
  }
  CpuTimes times = ParseCpuTimes(ReadFile("/proc/stat").value_or(""), cpus, tick);
  times.own = own;
  return times;
}

void SetContention(const CpuTimes& before, const CpuTimes& after, v1::Contention& contention) {
  const int cpu_count = contention.cpu_count();
  const absl::Duration all = after.all - before.all;
  if (cpu_count == 0 || all / cpu_count < kShortestContention) return;
  contention.set_steal_pct(100 * absl::FDivDuration(after.stolen - before.stolen, all));
  const absl::Duration others = (after.busy - before.busy) - (after.own - before.own);
  const double others_cpus = absl::FDivDuration(others, all) * cpu_count;
  // A little below 0 is the ticks' rounding.
  if (others_cpus > -0.5) contention.set_others_cpus(std::max(others_cpus, 0.0));
}

}  // namespace benchlane::agent
