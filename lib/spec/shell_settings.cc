#include "lib/spec/shell_settings.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace benchlane::spec {

v1::ShellSettings ReadShellSettings() {
  v1::ShellSettings shell;
#ifdef __linux__
  if (cpu_set_t cpus; sched_getaffinity(0, sizeof cpus, &cpus) == 0) {
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &cpus)) shell.add_cpus(cpu);
    }
  }
#endif
  shell.set_nice(getpriority(PRIO_PROCESS, 0));
  shell.set_umask(umask(077));
  umask(shell.umask());
  const auto soft_limit = [](auto resource) {
    rlimit limit = {};
    getrlimit(resource, &limit);
    return limit.rlim_cur;
  };
  shell.set_open_files(soft_limit(RLIMIT_NOFILE));
  shell.set_stack_bytes(soft_limit(RLIMIT_STACK));
  shell.set_locked_bytes(soft_limit(RLIMIT_MEMLOCK));
  return shell;
}

}  // namespace benchlane::spec
