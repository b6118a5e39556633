#include "agent/supervisor/serving/cores.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "lib/base/file.h"

namespace benchlane::agent {

CoreShares DivideCores(const std::vector<Cpus>& cores) {
  CoreShares shares;
  if (cores.size() < 8) return shares;
  const size_t of_service = cores.size() - std::min<size_t>(cores.size() / 4, 16);
  for (size_t i = 0; i < cores.size(); ++i)
    (i < of_service ? shares.service : shares.client).insert(cores[i].begin(), cores[i].end());
  return shares;
}

std::vector<Cpus> AllowedCores() {
  std::map<int, Cpus> by_first;
  for (const int cpu : AllowedCpus()) {
    const Cpus siblings = ParseCpuList(
        ReadFile(absl::StrCat("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"))
            .value_or(""));
    by_first[siblings.empty() ? cpu : *siblings.begin()].insert(cpu);
  }
  std::vector<Cpus> cores;
  cores.reserve(by_first.size());
  for (auto& [first, cpus] : by_first) cores.push_back(std::move(cpus));
  return cores;
}

}  // namespace benchlane::agent
