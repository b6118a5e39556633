#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "agent/devices/ascend/driver.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// By logic id. The two may spell a model differently, so models are not compared.
std::map<int, std::string> DescribeChips(const v1::Inventory& inventory) {
  std::map<int, std::string> chips;
  for (const v1::Device& chip : DevicesOf(inventory, kAscend)) {
    absl::StrAppend(&chips[chip.index()], "card ", chip.card(), " with ", chip.memory_total_mb(),
                    " MB");
  }
  return chips;
}

}  // namespace

void CompareAscendSources(DiscoveryOptions options, FindDevices find, CheckResults& results) {
  options.ascend = "dcmi";
  const v1::Inventory dcmi = find(options);
  options.ascend = "npu-smi";
  const v1::Inventory npu_smi = find(options);
  std::map<int, std::string> ours = DescribeChips(dcmi);
  std::map<int, std::string> theirs = DescribeChips(npu_smi);
  const char* check = "dcmi_against_npu_smi";
  if (ours.empty() && theirs.empty()) return;
  if (ours.empty() || theirs.empty()) {
    return results.push_back({CheckResult::kWarning, check,
                              "not compared: " + NotesOn(ours.empty() ? dcmi : npu_smi, kAscend),
                              "put npu-smi on PATH and libdcmi.so on the library path"});
  }
  if (ours == theirs) {
    return results.push_back(
        {CheckResult::kOk, check, "they agree on " + Count(std::ssize(ours), "chip")});
  }
  for (const auto& [id, chip] : ours) theirs.try_emplace(id, "missing");
  for (const auto& [id, chip] : theirs) ours.try_emplace(id, "missing");
  const auto [one, other] = std::ranges::mismatch(ours, theirs);
  results.push_back({CheckResult::kBroken, check,
                     absl::StrCat("logic id ", one->first, " is ", one->second, " to DCMI, but ",
                                  other->second, " to npu-smi"),
                     "start the agent with --ascend npu-smi, and report this as a bug"});
}

}  // namespace benchlane::agent
