#include "client/commands/command.h"
#include "client/view/words.h"
#include "lib/format/devices.h"

namespace benchlane::client {
namespace {

struct AgentsOptions {
  Format format = Format::kTable;
};

struct ChangeAgentOptions {
  v1::ChangeAgentRequest::Change change{};
  std::string name;
  const char* done = "";
};

int64_t HolderOf(const v1::Agent& agent, const v1::Device& device) {
  const auto holder = agent.holders().find(device.id());
  return holder == agent.holders().end() ? 0 : holder->second;
}

Json AgentJson(const v1::Agent& agent) {
  const v1::Machine& machine = agent.machine();
  Json devices = Json::array();
  for (const v1::Device& device : machine.inventory().devices()) {
    devices.push_back(DeviceJson(device));
    devices.back()["job"] = HolderOf(agent, device) == 0 ? Json() : Json(HolderOf(agent, device));
  }
  const auto& notes = machine.inventory().notes();
  return {{"name", agent.name()},
          {"state", agent.state()},
          {"problem", TextJson(agent.problem())},
          {"host", machine.host().hostname()},
          {"kernel", machine.host().kernel()},
          {"version", machine.host().agent_version()},
          {"labels", ParamsJson(machine.labels())},
          {"devices", devices},
          {"notes", std::vector<std::string>(notes.begin(), notes.end())}};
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
    const int64_t job = HolderOf(agent, device);
    row[2] = absl::StrCat(device.vendor(), ":", device.index(),
                          last == first ? "" : absl::StrCat("-", devices[last].index()));
    row[3] = device.model();
    row[4] = device.health();
    row[5] = job != 0                   ? absl::StrCat("job ", job)
             : device.problem().empty() ? "free"
                                        : "out of service";
    absl::StrAppend(&row[7], row[7].empty() || device.problem().empty() ? "" : "; ",
                    device.problem());
    table.rows.push_back(std::exchange(row, std::vector<std::string>(row.size())));
  }
}

absl::StatusOr<int> AgentsCommand(const AgentsOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  Listing listing{
      .example = AgentJson({}),
      .table = {{"agent", "state", "devices", "model", "health", "use", "labels", "problem"}}};
  RETURN_IF_ERROR(session.ForEachPage(&Api::ListAgents, v1::ListAgentsRequest(),
                                      [&](const v1::ListAgentsResponse& page) {
                                        for (const v1::Agent& agent : page.agents()) {
                                          listing.records.push_back(AgentJson(agent));
                                          AddAgentRows(agent, listing.table);
                                        }
                                      }));
  if (listing.records.empty() && IsForPeople(options.format)) {
    Say("no agent has joined; on each machine run: benchlane-agent --access agent.access --state "
        "DIR");
  }
  return PrintAndSucceed(Render(listing, options.format));
}

absl::StatusOr<int> ChangeAgentCommand(const ChangeAgentOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::ChangeAgentRequest request;
  request.set_name(ToUtf8(options.name));
  request.set_change(options.change);
  RETURN_IF_ERROR(session.Call(&Api::ChangeAgent, request).status());
  Say("agent ", options.name, options.done);
  return 0;
}

}  // namespace

void AddAgents(CommandLine& line) {
  auto added = line.Add("agents", "Show the fleet and its devices", AgentsCommand);
  AddFormatFlag(added.first, added.second.format);
  const auto add_change = [&](const char* name, const char* help, const ChangeAgentOptions& fixed) {
    auto [command, options] = line.Add(added.first, name, help, ChangeAgentCommand);
    options = fixed;
    command.add_option("NAME", options.name, "The agent")->required()->type_name("");
  };
  using Request = v1::ChangeAgentRequest;
  add_change("drain", "Let an agent finish its cases and give it no more",
             {Request::CHANGE_DRAIN, "", " will finish its cases and take no more"});
  add_change("resume", "Give a drained agent cases again",
             {Request::CHANGE_RESUME, "", " takes cases again"});
  add_change("remove", "Forget an agent; its cases move elsewhere",
             {Request::CHANGE_REMOVE, "", " was removed"});
}

}  // namespace benchlane::client
