#include "agent/devices/topology.h"

#include <arpa/inet.h>

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

std::string AddressInHccnConf(absl::string_view conf, int physical_id) {
  for (const absl::string_view line : absl::StrSplit(conf, '\n')) {
    std::pair<absl::string_view, std::string> entry = absl::StrSplit(line, absl::MaxSplits('=', 1));
    absl::StripAsciiWhitespace(&entry.second);
    if (in_addr parsed{};
        absl::StripAsciiWhitespace(entry.first) == absl::StrCat("address_", physical_id) &&
        inet_pton(AF_INET, entry.second.c_str(), &parsed) == 1) {
      return ToUtf8(entry.second);
    }
  }
  return "";
}

}  // namespace

std::string ReadSetting(const fs::path& path) {
  return ToUtf8(absl::StripAsciiWhitespace(ReadFile(path, kChunkBytes).value_or("")));
}

void AddTopology(const fs::path& root, v1::Inventory& inventory) {
  const std::string hccn = ReadSetting(root / "etc/hccn.conf");
  const bool under_wsl = PathExists(root / "dev/dxg");
  for (v1::Device& device : *inventory.mutable_devices()) {
    const fs::path file = root / "sys/bus/pci/devices" / device.bus_id() / "numa_node";
    // Linux says -1 where the firmware does not tell.
    if (int node = -1; absl::SimpleAtoi(ReadSetting(file), &node) && node >= 0) {
      device.set_numa_node(node);
    }
    if (under_wsl) device.set_shares_memory(true);
    if (device.device_ip().empty() && device.has_physical_id()) {
      device.set_device_ip(AddressInHccnConf(hccn, device.physical_id()));
    }
  }
}

std::string CpusNear(const fs::path& root, const std::vector<v1::Device>& devices) {
  std::set<int> nodes;
  for (const v1::Device& device : devices) {
    if (!device.has_numa_node()) return "";
    nodes.insert(device.numa_node());
  }
  std::string cpus;
  for (const int node : nodes) {
    const std::string list =
        ReadSetting(root / absl::StrCat("sys/devices/system/node/node", node, "/cpulist"));
    if (list.empty()) return "";
    absl::StrAppend(&cpus, cpus.empty() ? "" : ",", list);
  }
  return cpus;
}

}  // namespace benchlane::agent
