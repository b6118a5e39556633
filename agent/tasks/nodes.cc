#include "agent/tasks/nodes.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace benchlane::agent {

void SetNodeVariables(const v1::TaskSpec& spec, int master_port, Environment& environment) {
  std::vector<std::string> addresses;
  for (const v1::Rendezvous::Node& node : spec.rendezvous().nodes()) {
    addresses.push_back(node.address());
  }
  if (addresses.empty()) addresses.emplace_back("127.0.0.1");
  const std::string nodes = absl::StrCat(spec.nodes());
  const std::string rank = absl::StrCat(spec.node_rank());
  const std::string port = absl::StrCat(master_port);
  const auto set = [&](std::initializer_list<const char*> names, const std::string& value) {
    for (const char* name : names) environment[name] = value;
  };
  set({"BENCHLANE_NODES"}, nodes);
  set({"BENCHLANE_NODE_RANK"}, rank);
  set({"BENCHLANE_NODE_ADDRESSES"}, absl::StrJoin(addresses, ","));
  set({"MASTER_ADDR"}, addresses[0]);
  // torchrun reads only the second, and two runs on one machine would both take its default.
  set({"MASTER_PORT", "PET_MASTER_PORT"}, port);
  // A stage meets no other node.
  if (spec.nodes() > 1 && !spec.has_rendezvous()) return;

  set({"PET_NNODES", "PADDLE_NNODES"}, nodes);
  set({"PET_NODE_RANK", "PADDLE_RANK", "NODE_RANK"}, rank);
  set({"PET_NPROC_PER_NODE"}, absl::StrCat(spec.devices_size()));
  set({"PET_MASTER_ADDR", "MS_SCHED_HOST"}, addresses[0]);
  set({"MS_SCHED_PORT"}, port);
  set({"MS_WORKER_NUM"}, absl::StrCat(spec.nodes() * spec.devices_size()));
  set({"PADDLE_MASTER"}, absl::StrCat(addresses[0], ":", port));
  set({"POD_IP"}, addresses[spec.node_rank()]);
}

std::string RankTable(const v1::Rendezvous& rendezvous) {
  using Json = nlohmann::ordered_json;
  if (rendezvous.nodes().empty()) return "";
  Json servers = Json::array();
  std::set<std::string> ids;
  int rank = 0;
  for (const v1::Rendezvous::Node& node : rendezvous.nodes()) {
    // In the order of the visibility variable, which is that of the node's workers.
    std::vector<v1::Device> chips(node.devices().begin(), node.devices().end());
    std::ranges::sort(chips, {}, &v1::Device::index);
    Json devices = Json::array();
    for (const v1::Device& chip : chips) {
      if (chip.device_ip().empty() || !chip.has_physical_id()) return "";
      devices.push_back({{"device_id", absl::StrCat(chip.physical_id())},
                         {"device_ip", chip.device_ip()},
                         {"rank_id", absl::StrCat(rank++)}});
    }
    const bool unique = ids.insert(node.address()).second;
    servers.push_back(
        {{"server_id", unique ? node.address() : absl::StrCat(node.address(), "-", servers.size())},
         {"device", devices}});
  }
  return Json{{"status", "completed"},
              {"version", "1.0"},
              {"server_count", absl::StrCat(servers.size())},
              {"server_list", servers}}
      .dump(2);
}

}  // namespace benchlane::agent
