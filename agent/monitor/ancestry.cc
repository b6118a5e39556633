#include "agent/monitor/ancestry.h"

#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "agent/supervisor/process_stat.h"
#include "agent/supervisor/supervisor.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

// Linux fixes the number of the first PID namespace.
constexpr char kHostPidNamespace[] = "pid:[4026531836]";
constexpr int kDeepestAncestry = 1000;

bool HasDeviceOpen(const fs::path& folder) {
  const std::vector<std::string> fds = NamesIn(folder / "fd");
  return std::ranges::any_of(fds, [&](const std::string& fd) {
    std::error_code ignored;
    const std::string target = fs::read_symlink(folder / "fd" / fd, ignored);
    return std::ranges::any_of(vendors::All(), [&](const vendors::Vendor& vendor) {
      return std::ranges::any_of(vendor.device_paths, [&](const std::string& path) {
        return absl::StrContains(target, path);
      });
    });
  });
}

std::string UserOfProcess(const fs::path& folder) {
  struct stat info = {};
  if (stat(folder.c_str(), &info) != 0) return "";
  const passwd* entry = getpwuid(info.st_uid);
  return entry == nullptr ? absl::StrCat(info.st_uid) : Printable(entry->pw_name);
}

// The processes below any supervisor, and whether each is ending.
std::map<int, bool> SupervisedProcesses(const fs::path& proc) {
  std::multimap<int, std::pair<int, bool>> children;
  std::vector<int> parents;
  for (const std::string& name : NamesIn(proc)) {
    int pid = 0;
    const auto stat = absl::SimpleAtoi(name, &pid) ? ReadProcessStat(proc / name) : std::nullopt;
    if (!stat) continue;
    children.emplace(stat->parent, std::pair(pid, stat->ending));
    if (stat->name == kSupervisorName) parents.push_back(pid);
  }
  std::map<int, bool> supervised;
  for (size_t i = 0; i < parents.size(); ++i) {
    while (const auto child = children.extract(parents[i])) {
      supervised.insert(child.mapped());
      parents.push_back(child.mapped().first);
    }
  }
  return supervised;
}

}  // namespace

bool HasHostPids(const fs::path& proc) {
  std::error_code error;
  const fs::path name = fs::read_symlink(proc / "self/ns/pid", error);
  return error || name == kHostPidNamespace;
}

void TraceProcess(const fs::path& proc, bool host_pids, watch::Process& process) {
  const fs::path own = proc / absl::StrCat(process.pid());
  const std::optional<ProcessStat> first = ReadProcessStat(own);
  if (!first || first->ending) return;
  std::vector<std::string> tasks;
  for (int pid = first->parent, depth = 0; pid > 1; ++depth) {
    const fs::path folder = proc / absl::StrCat(pid);
    // One that has just ended has passed its children on, perhaps to a supervisor.
    const std::optional<ProcessStat> ancestor = ReadProcessStat(folder);
    if (!ancestor || ancestor->ending || depth == kDeepestAncestry) return;
    if (ancestor->name == kSupervisorName) {
      const std::vector<std::string> argv = absl::StrSplit(
          ReadFile(folder / "cmdline").value_or(""), absl::ByChar('\0'), absl::SkipEmpty());
      if (argv.size() < 3) return;
      tasks.push_back(argv.back());
    }
    pid = ancestor->parent;
  }
  if (!host_pids && !HasDeviceOpen(own)) return process.set_has_namesake(tasks.empty());
  process.set_traced(true);
  process.set_name(Printable(first->name));
  process.mutable_tasks()->Assign(tasks.begin(), tasks.end());
  if (tasks.empty()) process.set_user(UserOfProcess(own));
}

void CountOurUntraced(const fs::path& proc, watch::Sweep& sweep) {
  std::set<int> untraced;
  for (const watch::DeviceSample& sample : sweep.devices()) {
    for (const watch::Process& process : sample.table().processes()) {
      if (!process.traced()) untraced.insert(process.pid());
    }
  }
  if (untraced.empty()) return;
  int count = 0;
  for (const auto& [pid, ending] : SupervisedProcesses(proc)) {
    if (count == std::ssize(untraced)) break;
    const fs::path folder = proc / absl::StrCat(pid);
    if (ending || untraced.contains(pid) || HasDeviceOpen(folder) ||
        !ListFolder(folder / "fd").ok())
      ++count;
  }
  for (watch::DeviceSample& sample : *sweep.mutable_devices()) {
    if (sample.has_table()) sample.mutable_table()->set_could_be_ours(count);
  }
}

}  // namespace benchlane::agent
