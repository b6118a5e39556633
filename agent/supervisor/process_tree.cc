#include "agent/supervisor/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/supervisor/process_stat.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

std::vector<pid_t> AllProcesses() {
  std::vector<pid_t> pids;
  for (const std::string& name : NamesIn("/proc")) {
    if (pid_t pid = 0; absl::SimpleAtoi(name, &pid)) pids.push_back(pid);
  }
  return pids;
}

// Empty if the process has gone.
std::string ReadProc(pid_t pid, const char* file) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", file)).value_or("");
}

// Moves all that descend from `family` out of `children`, which is by parent, to its end.
void AddOffspring(std::multimap<pid_t, pid_t>& children, std::vector<pid_t>& family) {
  for (size_t i = 0; i < family.size(); ++i) {
    while (const auto child = children.extract(family[i])) family.push_back(child.mapped());
  }
}

// Those of `pids` that were there before this process. Linux hands ids out in a circle, and
// /proc/loadavg ends with the latest.
std::vector<pid_t> OlderThanSelf(std::vector<pid_t> pids) {
  const std::string load = ReadFile("/proc/loadavg").value_or("");
  const pid_t self = getpid();
  pid_t latest = 0;
  if (!absl::SimpleAtoi(load.substr(load.rfind(' ') + 1), &latest)) return {};
  std::erase_if(pids, [&](pid_t pid) {
    return latest > self ? pid > self && pid <= latest : pid > self || pid <= latest;
  });
  return pids;
}

}  // namespace

const std::vector<pid_t>& DescendantList::Update() {
  std::vector<pid_t> all = AllProcesses();
  std::ranges::sort(all);
  if (!strangers_) strangers_ = OlderThanSelf(all);
  const auto has_gone = [&](pid_t pid) { return !std::ranges::binary_search(all, pid); };
  std::erase_if(members_, has_gone);
  std::erase_if(*strangers_, has_gone);
  const std::set<pid_t> known(members_.begin(), members_.end());
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : all) {
    if (known.contains(pid) || std::ranges::binary_search(*strangers_, pid)) continue;
    if (const auto stat = ReadProcessStat(absl::StrCat("/proc/", pid)))
      children.emplace(stat->parent, pid);
  }
  members_.insert(members_.begin(), getpid());
  AddOffspring(children, members_);
  members_.erase(members_.begin());
  // One whose parent has just gone is judged next time, by whoever adopts it.
  if (!children.empty()) {
    strangers_->insert(strangers_->begin(), 0);
    AddOffspring(children, *strangers_);
    std::ranges::sort(*strangers_);
  }
  return members_;
}

std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t pid : AllProcesses()) {
    if (const auto stat = ReadProcessStat(absl::StrCat("/proc/", pid)))
      children.emplace(stat->parent, pid);
  }
  std::vector<pid_t> found = {getpid()};
  AddOffspring(children, found);
  found.erase(found.begin());
  return found;
}

std::vector<pid_t> ProcessesWith(const std::string& assignment) {
  const std::string separator(1, '\0');
  const std::string entry = separator + assignment;
  std::vector<pid_t> pids = AllProcesses();
  std::erase_if(pids, [&](pid_t pid) {
    const std::string variables = separator + ReadProc(pid, "environ");
    return !absl::StrContains(variables, entry + separator) &&
           !absl::StrContains(variables, entry + "/");
  });
  return pids;
}

int GentlestSignal(pid_t pid) {
  const std::string status = ReadProc(pid, "status");
  const size_t field = status.find("\nSigCgt:");
  const uint64_t caught =
      field == std::string::npos ? 0 : std::strtoull(&status[field + 8], nullptr, 16);
  const auto catches = [&](int number) { return (caught >> (number - 1) & 1) != 0; };
  return catches(SIGINT) && !catches(SIGTERM) ? SIGINT : SIGTERM;
}

std::string DescribeSurvivors(const std::vector<pid_t>& pids) {
  if (pids.empty()) return "a process that a run left behind cannot be killed";
  return absl::StrCat("process ", pids[0], " (",
                      Printable(absl::StripAsciiWhitespace(ReadProc(pids[0], "comm"))), ")",
                      pids.size() > 1 ? absl::StrCat(" and ", pids.size() - 1, " more") : "",
                      ", which a run left behind, cannot be killed");
}

}  // namespace benchlane::agent
