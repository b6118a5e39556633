#include "agent/doctor/host_checks.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "agent/devices/topology.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

constexpr int64_t kAmpleDiskBytes = int64_t{10} << 30;

CheckResult CheckGovernor(const fs::path& cpus) {
  std::set<std::string> governors;
  for (const std::string& name : NamesIn(cpus)) {
    governors.insert(ReadSetting(cpus / name / "cpufreq/scaling_governor"));
  }
  governors.erase("");
  if (governors.empty()) return {CheckResult::kSkipped, "cpu_governor", "the kernel shows none"};
  governors.erase("performance");
  if (governors.empty()) return {CheckResult::kOk, "cpu_governor", "performance"};
  return {CheckResult::kWarning, "cpu_governor",
          absl::StrJoin(governors, ", ") + ", so CPU clocks follow the load",
          "cpupower frequency-set --governor performance"};
}

CheckResult CheckTurbo(const fs::path& cpus) {
  for (const auto& [file, off] :
       {std::pair("intel_pstate/no_turbo", "1"), std::pair("cpufreq/boost", "0")}) {
    const std::string value = ReadSetting(cpus / file);
    if (value == off) return {CheckResult::kOk, "turbo", "off"};
    if (value.empty()) continue;
    return {CheckResult::kWarning, "turbo", "on, so CPU clocks follow heat and other work",
            absl::StrCat("echo ", off, " > /sys/devices/system/cpu/", file)};
  }
  return {CheckResult::kSkipped, "turbo", "the kernel shows no switch"};
}

CheckResult CheckSwap(const fs::path& root) {
  const std::string meminfo = ReadSetting(root / "proc/meminfo");
  int64_t kb = 0;
  if (!RE2::PartialMatch(meminfo, R"(SwapTotal:\s+(\d{1,15}) kB)", &kb)) {
    return {CheckResult::kSkipped, "swap", "the kernel does not tell"};
  }
  if (kb == 0) return {CheckResult::kOk, "swap", "off"};
  return {CheckResult::kWarning, "swap", FormatBytes(kb << 10) + ", so a run may be paged out",
          "swapoff --all"};
}

CheckResult CheckLoad(const fs::path& root, int cpu_count) {
  const std::vector<std::string> words = absl::StrSplit(ReadSetting(root / "proc/loadavg"), ' ');
  double load = 0;
  if (!absl::SimpleAtod(words[0], &load)) {
    return {CheckResult::kSkipped, "load", "the kernel does not tell"};
  }
  const std::string text = absl::StrCat(words[0], " on ", Count(cpu_count, "CPU"));
  if (load < std::max(0.5, cpu_count / 10.0)) return {CheckResult::kOk, "load", text};
  return {CheckResult::kWarning, "load", text, "unless it is the agent's own, end the other work"};
}

bool MayUse(const fs::path& path, int mode) {
  return faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) == 0;
}

}  // namespace

void CheckHostNoise(const fs::path& root, int cpu_count, CheckResults& results) {
  const fs::path cpus = root / "sys/devices/system/cpu";
  results.insert(results.end(), {CheckGovernor(cpus), CheckTurbo(cpus), CheckSwap(root),
                                 CheckLoad(root, cpu_count)});
}

void CheckDeviceFiles(const fs::path& root, const std::string& user, CheckResults& results) {
  std::vector<std::string> closed;
  int count = 0;
  for (const std::string& name : NamesIn(root / "dev")) {
    if (std::ranges::none_of(vendors::All(), [&](const vendors::Vendor& vendor) {
          return RE2::FullMatch(name, vendor.device_files);
        })) {
      continue;
    }
    ++count;
    if (!MayUse(root / "dev" / name, R_OK | W_OK)) closed.push_back("/dev/" + name);
  }
  if (count == 0) return;
  if (closed.empty()) {
    return results.push_back({CheckResult::kOk, "permissions",
                              absl::StrCat(user, " may use ", Count(count, "device file"))});
  }
  results.push_back({CheckResult::kBroken, "permissions",
                     absl::StrCat(user, " may not use ", absl::StrJoin(closed, ", ")),
                     "add the user to the files' group, often video or HwHiAiUser"});
}

void CheckStateFolder(const fs::path& state, CheckResults& results) {
  std::error_code error;
  fs::path folder = fs::absolute(state, error);
  while (!PathExists(folder) && folder.has_relative_path()) folder = folder.parent_path();
  const std::string name = Printable(folder.native());
  const auto add = [&](CheckResult::Level level, const std::string& text, const char* advice) {
    results.push_back({level, "disk", text, advice});
  };
  if (!fs::is_directory(folder, error) || !MayUse(folder, W_OK | X_OK)) {
    return add(CheckResult::kBroken, name + " is no folder that this user may write in",
               "give --state a folder of the agent's own");
  }
  const auto free = static_cast<int64_t>(fs::space(folder, error).available);
  const std::string room = absl::StrCat(FormatBytes(free), " free in ", name);
  struct statfs system = {};
  if (IsNearlyFull(folder)) {
    add(CheckResult::kBroken, room, "make room; the agent takes no work until then");
  } else if (statfs(folder.c_str(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC) {
    add(CheckResult::kWarning, name + " is on NFS, so runs wait for the network",
        "put --state on a local disk");
  } else if (free < kAmpleDiskBytes) {
    add(CheckResult::kWarning, room, "sources, builds and logs go there; make room for them");
  } else {
    add(CheckResult::kOk, room, "");
  }
}

}  // namespace benchlane::agent
