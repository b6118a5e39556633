#include <algorithm>

#include "db/tokens.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/releases.h"

namespace benchlane::server {
namespace {

AgentState* FindAgentNamed(State& state, const std::string& name) {
  for (auto& [id, agent] : state.agents) {
    if (agent.record.name == name) return &agent;
  }
  return nullptr;
}

// By device.
std::map<std::string, Fleet::Holder> HoldersOn(const State& state, const std::string& agent_id) {
  std::map<std::string, Fleet::Holder> holders;
  const auto agent = state.agents.find(agent_id);
  if (agent == state.agents.end()) return holders;
  for (const auto& [case_id, lane] : agent->second.lanes) {
    for (const v1::Device& device : lane->record.nodes[lane->RankOf(agent_id)].devices.devices()) {
      holders[device.id()] = {lane->job.id(), lane->job.user()};
    }
  }
  return holders;
}

}  // namespace

absl::StatusOr<AgentState*> Coordinator::FindAgent(const std::string& agent_id) {
  RETURN_IF_ERROR(EnsureState());
  const auto agent = state_->agents.find(agent_id);
  if (agent == state_->agents.end()) return absl::PermissionDeniedError("this agent was removed");
  return &agent->second;
}

void Coordinator::RefreshOffer(const AgentState& agent) {
  state_->scheduler.SetOffer(agent.record.id,
                             MakeOffer(agent.record, fleet_.PresenceOf(agent.record.id)));
  reoffered_.insert(agent.record.id);
  unsettled_ = true;
  fleet_changed_ = true;
}

void Coordinator::RemoveAgent(Transaction& txn, AgentState& agent) {
  const std::string id = agent.record.id;
  LoseAllLanes(txn, agent, absl::StrCat("agent ", agent.record.name, " was removed"));
  agent.record.removed = true;
  db::PutAgent(txn.db, agent.record);
  txn.state.scheduler.RemoveOffer(id);
  fleet_changed_ = true;
  txn.state.RemoveAgent(id);
  txn.touched.agents.insert(id);
  reoffered_.insert(id);
}

absl::Status Coordinator::Enrol(const v1::Token& caller, const v1::EnrolRequest& request) {
  RETURN_IF_ERROR(CheckAgentRelease(request.protocol(), request.version()));
  const std::string& name = request.name();
  if (!IsHex(request.agent_id(), 16) || !IsHex(request.secret(), 32)) {
    return Invalid("an agent's id is 16 bytes of hex, and its secret 32");
  }
  if (name.empty() || name.size() > 100 || Printable(name) != name) {
    return Invalid("an agent's name is 1 to 100 printable characters");
  }
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureState());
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
  AgentState* namesake = FindAgentNamed(*state_, name);
  if (namesake != nullptr && namesake->record.id == record.id) namesake = nullptr;
  if (namesake != nullptr &&
      (fleet_.PresenceOf(namesake->record.id).session != 0 || !namesake->lanes.empty())) {
    return absl::AlreadyExistsError(
        absl::StrCat("another agent is named ", Quoted(name),
                     "; give this one a --name, or use `benchlane agents remove` on the other"));
  }
  return Apply([&](Transaction& txn) {
    if (namesake != nullptr) RemoveAgent(txn, *namesake);
    record.name = name;
    record.token_id = caller.id();
    record.removed = false;
    db::PutAgent(txn.db, record);
    db::RecordEvent(txn.db, txn.now, caller.name(), "enrol", "agent " + name);
    RefreshOffer(txn.state.PutAgent(record));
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
  RETURN_IF_ERROR(EnsureState());
  AgentState* agent = FindAgentNamed(*state_, request.name());
  if (agent == nullptr) {
    std::vector<std::string> names;
    for (const auto& [id, other] : state_->agents) names.push_back(other.record.name);
    return NotFound("no agent is named ", Quoted(request.name()),
                    DidYouMean(request.name(), names));
  }
  return Apply([&](Transaction& txn) {
    db::RecordEvent(txn.db, txn.now, caller.name(), action, "agent " + request.name());
    if (request.change() == Request::CHANGE_REMOVE) {
      RemoveAgent(txn, *agent);
    } else {
      agent->record.draining = request.change() == Request::CHANGE_DRAIN;
      db::PutAgent(txn.db, agent->record);
      RefreshOffer(*agent);
    }
    return absl::OkStatus();
  });
}

void Coordinator::Publish(std::set<std::string> touched) {
  const Offers& offers = state_->scheduler.offers();
  for (const std::string& id : reoffered_) {
    const auto agent = state_->agents.find(id);
    std::shared_ptr<v1::Agent> described;
    if (agent != state_->agents.end()) {
      described = std::make_shared<v1::Agent>();
      described->set_name(agent->second.record.name);
      *described->mutable_machine() = offers.at(id).machine;
    }
    fleet_.Describe(id, described, described != nullptr && agent->second.record.draining);
  }
  touched.merge(std::exchange(reoffered_, {}));
  for (const std::string& id : touched) {
    fleet_.NoteLanes(id, HoldersOn(*state_, id));
  }
}

absl::StatusOr<std::vector<v1::Agent>> Coordinator::ListAgents(bool live, size_t first,
                                                               size_t most) {
  if (!has_published_) {
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(EnsureState());
  }
  if (const std::vector<std::string> ids = live ? fleet_.Watch() : std::vector<std::string>();
      !ids.empty()) {
    listener_({.agents = {ids.begin(), ids.end()}});
  }
  return fleet_.List(first, most);
}

}  // namespace benchlane::server
