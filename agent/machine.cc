#include "agent/machine.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/spec/visibility.h"

namespace benchlane::agent {

int RunProbe(const DiscoveryOptions& options) {
  // Vendor libraries print to standard output.
  const Fd answer(dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return WriteAll(answer.get(), ProbeAccelerators(options).SerializeAsString()).ok() ? 0 : 1;
}

absl::StatusOr<v1::Inventory> DiscoverDevices(const DiscoveryOptions& options) {
  const Environment inherited = CurrentEnvironment();
  Environment unrestricted = inherited;
  unrestricted.erase(spec::kCudaVisible);
  unrestricted.erase(spec::kAscendVisible);
  std::vector<std::string> argv = {"/proc/self/exe", kProbeArgument, "--ascend", options.ascend};
  if (options.allow_alarm) argv.emplace_back("--allow-alarm");
  const absl::StatusOr<ProcessOutput> helper = RunProcess(argv, unrestricted, absl::Seconds(60));
  if (absl::IsDeadlineExceeded(helper.status())) {
    return absl::DeadlineExceededError("a device driver did not answer within a minute");
  }
  RETURN_IF_ERROR(helper.status());
  v1::Inventory probed;
  if (helper->exit_code != 0 || !probed.ParseFromString(helper->out)) {
    return absl::InternalError(absl::StrCat("asking the device drivers failed with exit code ",
                                            helper->exit_code, ": ", Quoted(helper->err)));
  }
  return OfferDevices(std::move(probed), options, inherited);
}

v1::Inventory DiscoverDevicesOrExplain(const DiscoveryOptions& options) {
  absl::StatusOr<v1::Inventory> found = DiscoverDevices(options);
  if (found.ok()) return *std::move(found);
  v1::Inventory inventory = OfferDevices({}, options, {});
  inventory.add_notes(ToUtf8(found.status().message()));
  return inventory;
}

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
