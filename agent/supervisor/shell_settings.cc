#include "agent/supervisor/shell_settings.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

namespace benchlane::agent {

std::vector<std::string> AdoptShellSettings(const v1::ShellSettings& shell) {
  std::vector<std::string> unmet;
  const auto check = [&](bool adopted, const char* what) {
    if (!adopted) unmet.emplace_back(what);
  };
  const auto set_limit = [](auto resource, rlim_t soft) {
    rlimit limit = {};
    getrlimit(resource, &limit);
    limit = {soft, std::max(soft, limit.rlim_max)};
    return setrlimit(resource, &limit) == 0;
  };
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (const int cpu : shell.cpus()) CPU_SET(cpu, &cpus);
  check(shell.cpus().empty() || sched_setaffinity(0, sizeof cpus, &cpus) == 0, "CPUs");
  check(setpriority(PRIO_PROCESS, 0, shell.nice()) == 0, "nice value");
  check(set_limit(RLIMIT_NOFILE, shell.open_files()), "limit on open files");
  check(set_limit(RLIMIT_STACK, shell.stack_bytes()), "stack limit");
  check(set_limit(RLIMIT_MEMLOCK, shell.locked_bytes()), "limit on locked memory");
  umask(shell.umask());
  return unmet;
}

}  // namespace benchlane::agent
