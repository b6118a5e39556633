#include "client/print/fleet.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/str_join.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "client/print/readings.h"
#include "client/print/result_table.h"
#include "lib/base/text.h"
#include "lib/format/devices.h"

namespace benchlane::client {
namespace {

int64_t HolderOf(const v1::Agent& agent, const v1::Device& device) {
  const auto holder = agent.holders().find(device.id());
  return holder == agent.holders().end() ? 0 : holder->second;
}

const v1::Reading& ReadingOf(const v1::Agent& agent, const v1::Device& device) {
  const auto found = std::ranges::find(agent.readings(), device.id(), &v1::Reading::device_id);
  return found == agent.readings().end() ? v1::Reading::default_instance() : *found;
}

std::string UseOf(const v1::Agent& agent, const v1::Device& device) {
  const int64_t job = HolderOf(agent, device);
  if (job == 0) return device.problem().empty() ? "free" : "out of service";
  const auto user = agent.users().find(job);
  return absl::StrCat("job ", job, user == agent.users().end() ? "" : " (" + user->second + ")");
}

Json AgentJson(const v1::Agent& agent) {
  const v1::Machine& machine = agent.machine();
  Json devices = Json::array();
  for (const v1::Device& device : machine.inventory().devices()) {
    devices.push_back(DeviceJson(device));
    devices.back()["job"] = IdJson(HolderOf(agent, device));
    const v1::Reading& reading = ReadingOf(agent, device);
    if (reading.has_memory_used_mb()) {
      devices.back()["memory_used_mb"] = std::lround(reading.memory_used_mb());
    }
    devices.back()["reading"] = reading.device_id().empty() ? Json() : ReadingJson(reading);
  }
  return {{"name", agent.name()},
          {"state", agent.state()},
          {"problem", TextJson(agent.problem())},
          {"host", machine.host().hostname()},
          {"address", TextJson(machine.host().address())},
          {"kernel", machine.host().kernel()},
          {"version", machine.host().agent_version()},
          {"labels", ParamsJson(machine.labels())},
          {"engines", TextsJson(machine.engines())},
          {"devices", devices},
          {"notes", TextsJson(machine.inventory().notes())}};
}

// A row for each run of devices that are alike and in the same use.
void AddAgentRows(const v1::Agent& agent, TextTable& table) {
  const Devices& devices = agent.machine().inventory().devices();
  std::vector<std::string> row = {
      agent.name(),   agent.state(), "", "", "", "", FormatParams(agent.machine().labels()),
      agent.problem()};
  if (devices.empty()) table.rows.push_back(row);
  for (int first = 0, last = 0; first < devices.size(); first = ++last) {
    const v1::Device& device = devices[first];
    const auto looks = [&](const v1::Device& d) {
      return std::tuple(d.model(), d.health(), d.problem(), HolderOf(agent, d));
    };
    while (last + 1 < devices.size() && looks(devices[last + 1]) == looks(device) &&
           devices[last + 1].index() == devices[last].index() + 1) {
      ++last;
    }
    row[2] = absl::StrCat(device.vendor(), ":", device.index(),
                          last == first ? "" : absl::StrCat("-", devices[last].index()));
    row[3] = device.model();
    row[4] = device.health();
    row[5] = UseOf(agent, device);
    absl::StrAppend(&row[7], row[7].empty() || device.problem().empty() ? "" : "; ",
                    device.problem());
    table.rows.push_back(std::exchange(row, std::vector<std::string>(row.size())));
  }
}

void AddLiveRows(const v1::Agent& agent, TextTable& table) {
  const std::string name = agent.state() == "online"
                               ? agent.name()
                               : absl::StrCat(agent.name(), " (", agent.state(), ")");
  int slots = 0;
  int busy = 0;
  std::set<std::string> uses;
  for (const v1::Device& device : agent.machine().inventory().devices()) {
    if (device.vendor() == "cpu") {
      ++slots;
      if (HolderOf(agent, device) == 0) continue;
      ++busy;
      uses.insert(UseOf(agent, device));
      continue;
    }
    table.rows.push_back(Joined({{name, absl::StrCat(device.vendor(), ":", device.index()),
                                  device.model(), UseOf(agent, device)},
                                 ReadingCells(ReadingOf(agent, device)),
                                 {device.problem().empty() ? agent.problem() : device.problem()}}));
  }
  if (slots == 0 && !agent.machine().inventory().devices().empty()) return;
  table.rows.push_back(
      Joined({{name, "cpu", absl::StrCat(busy, " of ", Count(slots, "slot"), " in use"),
               uses.empty() ? "free" : Shorten(absl::StrJoin(uses, ", "), 40)},
              ReadingCells({}),
              {agent.problem()}}));
}

}  // namespace

absl::StatusOr<std::vector<v1::Agent>> FetchAgents(Session& session, bool live) {
  v1::ListAgentsRequest request;
  request.set_live(live);
  std::vector<v1::Agent> agents;
  RETURN_IF_ERROR(session.ForEachPage(&Api::ListAgents, request, [&](const auto& page) {
    agents.insert(agents.end(), page.agents().begin(), page.agents().end());
  }));
  return agents;
}

Listing ListFleet(const std::vector<v1::Agent>& agents) {
  Listing listing{
      .example = AgentJson({}),
      .table = {{"agent", "state", "devices", "model", "health", "use", "labels", "problem"}}};
  for (const v1::Agent& agent : agents) {
    listing.records.push_back(AgentJson(agent));
    AddAgentRows(agent, listing.table);
  }
  return listing;
}

TextTable LiveFleet(const std::vector<v1::Agent>& agents) {
  TextTable table{Joined({{"agent", "device", "model", "use"}, ReadingHeaders(), {"problem"}})};
  for (const v1::Agent& agent : agents) AddLiveRows(agent, table);
  return table;
}

std::string SummariseFleet(const std::vector<v1::Agent>& agents) {
  int connected = 0;
  // By id, since two agents may offer one device.
  std::set<std::string> all;
  std::set<std::string> held;
  std::set<std::string> sick;
  for (const v1::Agent& agent : agents) {
    if (agent.state() == "offline") continue;
    ++connected;
    for (const v1::Device& device : agent.machine().inventory().devices()) {
      if (device.vendor() == "cpu") continue;
      all.insert(device.id());
      if (HolderOf(agent, device) != 0) {
        held.insert(device.id());
      } else if (!device.problem().empty()) {
        sick.insert(device.id());
      }
    }
  }
  std::string text = absl::StrCat(connected, " of ", Count(std::ssize(agents), "agent"), " online");
  if (!all.empty()) {
    absl::StrAppend(&text, "; ", held.size(), " of ", Count(std::ssize(all), "device"), " in use");
  }
  if (!sick.empty()) absl::StrAppend(&text, ", ", sick.size(), " out of service");
  return text;
}

}  // namespace benchlane::client
