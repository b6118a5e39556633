#include "agent/machine.h"

#include <sys/utsname.h>

#include "absl/strings/ascii.h"
#include "agent/devices/discover.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::agent {

v1::Host DescribeHost() {
  utsname system = {};
  uname(&system);
  v1::Host host;
  host.set_hostname(HostName());
  host.set_cpu(CpuModel());
  host.set_kernel(ToUtf8(absl::StrCat(system.sysname, " ", system.release, " ", system.machine)));
  host.set_agent_version(BENCHLANE_VERSION);
  return host;
}

absl::StatusOr<std::string> ReadBootId() {
  ASSIGN_OR_RETURN(const std::string id, ReadFile("/proc/sys/kernel/random/boot_id"));
  return ToUtf8(absl::StripAsciiWhitespace(id));
}

}  // namespace benchlane::agent
