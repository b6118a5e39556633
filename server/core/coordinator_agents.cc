#include <algorithm>

#include "db/tokens.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/core/coordinator.h"

namespace benchlane::server {
namespace {

absl::Status CheckAgentProtocol(int protocol) {
  if (protocol >= 1 && protocol <= kProtocol) return absl::OkStatus();
  return Precondition("the agent speaks protocol ", protocol, " and the server ", kProtocol,
                      "; upgrade the server first");
}

absl::Status CheckMachine(const v1::Machine& machine) {
  if (machine.ByteSizeLong() > 512 << 10) return Invalid("the machine's description is too large");
  std::set<std::string> ids;
  for (const v1::Device& device : machine.inventory().devices()) {
    if (device.id().empty() || device.model().empty() || !ids.insert(device.id()).second) {
      return Invalid("every device needs a model and an id of its own");
    }
  }
  return absl::OkStatus();
}

AgentBook* FindAgentNamed(Books& books, const std::string& name) {
  for (auto& [id, agent] : books.agents) {
    if (agent.record.name == name) return &agent;
  }
  return nullptr;
}

absl::Status Superseded() {
  return absl::AbortedError("this stream no longer speaks for the agent");
}

}  // namespace

absl::StatusOr<AgentBook*> Coordinator::FindAgent(const std::string& agent_id) {
  RETURN_IF_ERROR(EnsureBooks());
  const auto agent = books_->agents.find(agent_id);
  if (agent == books_->agents.end()) return absl::PermissionDeniedError("this agent was removed");
  return &agent->second;
}

absl::StatusOr<Lane*> Coordinator::FindLane(const std::string& agent_id, const std::string& token) {
  ASSIGN_OR_RETURN(AgentBook* const agent, FindAgent(agent_id));
  if (Lane* lane = agent->FindLaneOfTask(token)) return lane;
  return Precondition("that task has ended, or is not this agent's");
}

void Coordinator::RefreshOffer(const AgentBook& agent) {
  books_->scheduler.SetOffer(agent.record.id, MakeOffer(agent.record, presence_[agent.record.id]));
  unsettled_ = true;
  fleet_changed_ = true;
}

void Coordinator::RemoveAgent(Change& change, AgentBook& agent) {
  const std::string id = agent.record.id;
  LoseAllLanes(change, agent, absl::StrCat("agent ", agent.record.name, " was removed"));
  agent.record.removed = true;
  db::PutAgent(change.db, agent.record);
  change.books.scheduler.RemoveOffer(id);
  fleet_changed_ = true;
  change.books.agents.erase(id);
  change.touched.agents.insert(id);
}

absl::Status Coordinator::Enrol(const v1::Token& caller, const v1::EnrolRequest& request) {
  RETURN_IF_ERROR(CheckAgentProtocol(request.protocol()));
  const std::string& name = request.name();
  if (!IsHex(request.agent_id(), 16) || !IsHex(request.secret(), 32)) {
    return Invalid("an agent's id is 16 bytes of hex, and its secret 32");
  }
  if (name.empty() || name.size() > 100 || Printable(name) != name) {
    return Invalid("an agent's name is 1 to 100 printable characters");
  }
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureBooks());
  ASSIGN_OR_RETURN(
      const std::optional<db::AgentRecord> known,
      database_.Get([&](db::Connection& db) { return db::GetAgent(db, request.agent_id()); }));
  db::AgentRecord record =
      known.value_or(db::AgentRecord{request.agent_id(), "", Sha256Hex(request.secret())});
  if (record.secret_hash != Sha256Hex(request.secret())) {
    return absl::PermissionDeniedError("another agent has that id");
  }
  if (record.name == name && record.token_id == caller.id() && !record.removed) {
    return absl::OkStatus();
  }
  AgentBook* namesake = FindAgentNamed(*books_, name);
  if (namesake != nullptr && namesake->record.id == record.id) namesake = nullptr;
  if (namesake != nullptr &&
      (presence_[namesake->record.id].session != 0 || !namesake->lanes.empty())) {
    return absl::AlreadyExistsError(
        absl::StrCat("another agent is named ", Quoted(name),
                     "; give this one a --name, or use `benchlane agents remove` on the other"));
  }
  return Apply([&](Change& change) {
    if (namesake != nullptr) RemoveAgent(change, *namesake);
    record.name = name;
    record.token_id = caller.id();
    record.removed = false;
    db::PutAgent(change.db, record);
    db::RecordEvent(change.db, change.now, caller.name(), "enrol", "agent " + name);
    AgentBook& agent = change.books.agents[record.id];
    agent.record = record;
    RefreshOffer(agent);
    return absl::OkStatus();
  });
}

absl::Status Coordinator::ChangeAgent(const v1::Token& caller,
                                      const v1::ChangeAgentRequest& request) {
  using Request = v1::ChangeAgentRequest;
  const char* action = request.change() == Request::CHANGE_DRAIN    ? "drain"
                       : request.change() == Request::CHANGE_RESUME ? "resume"
                       : request.change() == Request::CHANGE_REMOVE ? "remove"
                                                                    : nullptr;
  if (action == nullptr) return Invalid("the change must be drain, resume or remove");
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureBooks());
  AgentBook* agent = FindAgentNamed(*books_, request.name());
  if (agent == nullptr) {
    std::vector<std::string> names;
    for (const auto& [id, other] : books_->agents) names.push_back(other.record.name);
    return NotFound("no agent is named ", Quoted(request.name()),
                    DidYouMean(request.name(), names));
  }
  return Apply([&](Change& change) {
    db::RecordEvent(change.db, change.now, caller.name(), action, "agent " + request.name());
    if (request.change() == Request::CHANGE_REMOVE) {
      RemoveAgent(change, *agent);
    } else {
      agent->record.draining = request.change() == Request::CHANGE_DRAIN;
      db::PutAgent(change.db, agent->record);
      RefreshOffer(*agent);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<v1::Agent>> Coordinator::ListAgents() {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureBooks());
  std::vector<v1::Agent> agents;
  for (const auto& [id, offer] : books_->scheduler.offers()) {
    const Presence& presence = presence_[id];
    const bool draining = books_->agents.at(id).record.draining;
    v1::Agent& agent = agents.emplace_back();
    agent.set_name(offer.name);
    agent.set_state(presence.session == 0 ? "offline" : draining ? "draining" : "online");
    if (presence.session != 0) agent.set_problem(presence.problem);
    *agent.mutable_machine() = offer.machine;
    for (const v1::Device& device : offer.machine.inventory().devices()) {
      if (const int64_t job_id = books_->scheduler.HolderOf(device.id())) {
        (*agent.mutable_holders())[device.id()] = job_id;
      }
    }
  }
  std::ranges::sort(agents, {}, [](const v1::Agent& agent) { return agent.name(); });
  return agents;
}

absl::Status Coordinator::StoreMachine(AgentBook& agent, const v1::SyncRequest& request) {
  db::AgentRecord& record = agent.record;
  const bool rebooted = record.boot_id != request.boot_id();
  ASSIGN_OR_RETURN(std::vector<std::string> evicted, database_.Get([&](db::Connection& db) {
    return db::ListWorkspaces(db, record.id);
  }));
  std::erase_if(evicted, [&](const std::string& key) {
    // The message may be older than a lane's latest stage.
    return std::ranges::count(request.workspaces(), key) != 0 ||
           std::ranges::any_of(agent.lanes, [&](const auto& entry) {
             return std::ranges::count(entry.second.workspaces, key) != 0;
           });
  });
  if (!rebooted && evicted.empty() &&
      record.machine.SerializeAsString() == request.machine().SerializeAsString()) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(CheckMachine(request.machine()));
  absl::Status status = Apply([&](Change& change) {
    if (rebooted) LoseAllLanes(change, agent, absl::StrCat("agent ", record.name, " rebooted"));
    for (const std::string& key : evicted) db::SetStagesDone(change.db, record.id, key, 0);
    record.boot_id = request.boot_id();
    record.machine = request.machine();
    db::PutAgent(change.db, record);
    RefreshOffer(agent);
    return absl::OkStatus();
  });
  // Only a reboot must be on record before the agent hears what to run. For the rest, a full disk
  // must not cost an agent its lease.
  return rebooted ? status : absl::OkStatus();
}

absl::Status Coordinator::Sync(const std::string& agent_id, int64_t session,
                               const v1::SyncRequest& request) {
  RETURN_IF_ERROR(CheckAgentProtocol(request.protocol()));
  if (request.database_id() != database_.id()) {
    return Precondition("the agent's tasks belong to another server's database");
  }
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(AgentBook * agent, FindAgent(agent_id));
  Presence& presence = presence_[agent_id];
  if (session < presence.newest_session) return Superseded();
  if (presence.session != 0 && agent->record.boot_id != request.boot_id()) {
    return absl::UnavailableError("this agent is still connected from another machine or boot");
  }
  RETURN_IF_ERROR(StoreMachine(*agent, request));
  ASSIGN_OR_RETURN(agent, FindAgent(agent_id));
  if (presence.session == 0) LogInfo("agent ", agent->record.name, " is online");
  if (presence.Absorb(session, request, *agent)) {
    RefreshOffer(*agent);
    Apply([](Change&) { return absl::OkStatus(); }).IgnoreError();  // Else Tick will place them.
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::SyncResponse> Coordinator::Wanted(const std::string& agent_id, int64_t session) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const AgentBook* agent, FindAgent(agent_id));
  if (presence_[agent_id].session != session) return Superseded();
  return MakeWanted(*books_, *agent, presence_[agent_id], settings_);
}

void Coordinator::Disconnect(const std::string& agent_id, int64_t session) {
  const std::lock_guard lock(mutex_);
  const auto presence = presence_.find(agent_id);
  if (presence == presence_.end() || presence->second.session != session) return;
  presence->second.session = 0;
  if (const absl::StatusOr<AgentBook*> agent = FindAgent(agent_id); agent.ok()) {
    LogInfo("agent ", (*agent)->record.name, " is offline");
    RefreshOffer(**agent);
  }
}

absl::StatusOr<ActiveTask> Coordinator::FindTask(const std::string& agent_id,
                                                 const std::string& token) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Lane* lane, FindLane(agent_id, token));
  return ActiveTask{lane->task->task_id,
                    lane->task->slot.kind,
                    lane->CommandOf(lane->task->slot),
                    {lane->spec.metrics().begin(), lane->spec.metrics().end()},
                    lane->SourceOf(lane->spec.variants(lane->task->slot.variant)).manifest(),
                    lane->record.devices.devices_size()};
}

absl::Status Coordinator::Finish(const std::string& agent_id, const std::string& token,
                                 const TaskReport& report) {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(Lane* const lane, FindLane(agent_id, token));
  return Apply([&](Change& change) {
    EndTask(change, change.books.agents.at(agent_id), *lane, report);
    return absl::OkStatus();
  });
}

}  // namespace benchlane::server
