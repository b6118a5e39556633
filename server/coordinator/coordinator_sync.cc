#include <algorithm>

#include "lib/base/status.h"
#include "lib/log/log.h"
#include "server/coordinator/coordinator.h"
#include "server/coordinator/releases.h"
#include "server/coordinator/wanted.h"

namespace benchlane::server {
namespace {

// A user's call may have to wait for one such commit.
constexpr ptrdiff_t kMostInACommit = 8;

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

absl::Status Superseded() {
  return absl::AbortedError("this stream no longer speaks for the agent");
}

}  // namespace

absl::StatusOr<std::shared_ptr<Lane>> Coordinator::FindLane(const std::string& agent_id,
                                                            const std::string& token) {
  ASSIGN_OR_RETURN(AgentState* const agent, FindAgent(agent_id));
  if (std::shared_ptr<Lane> lane = agent->FindLaneOfTask(token)) return lane;
  return Precondition("that task has ended, or is not this agent's");
}

absl::Status Coordinator::StoreMachine(AgentState& agent, const v1::SyncRequest& request) {
  const db::AgentRecord& record = agent.record;
  const bool rebooted = record.boot_id != request.boot_id();
  ASSIGN_OR_RETURN(std::vector<std::string> evicted, database_.Get([&](db::Connection& db) {
    return db::ListWorkspaces(db, record.id);
  }));
  std::erase_if(evicted, [&](const std::string& key) {
    // The message may be older than a lane's latest stage.
    return std::ranges::count(request.workspaces(), key) != 0 ||
           std::ranges::any_of(agent.lanes, [&](const auto& entry) {
             return std::ranges::count(entry.second->workspaces, key) != 0;
           });
  });
  if (!rebooted && evicted.empty() &&
      record.machine.SerializeAsString() == request.machine().SerializeAsString()) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(CheckMachine(request.machine()));
  absl::Status status = Apply([&](Transaction& txn) {
    if (rebooted) LoseAllLanes(txn, agent, absl::StrCat("agent ", record.name, " rebooted"));
    for (const std::string& key : evicted) db::SetStages(txn.db, record.id, key, {});
    db::AgentRecord now = record;
    now.boot_id = request.boot_id();
    now.machine = request.machine();
    db::PutAgent(txn.db, now);
    RefreshOffer(txn.state.PutAgent(now));
    return absl::OkStatus();
  });
  // Only a reboot must be on record before the agent hears what to run. For the rest, a full disk
  // must not cost an agent its lease.
  return rebooted ? status : absl::OkStatus();
}

absl::Status Coordinator::Sync(const std::string& agent_id, int64_t session,
                               const v1::SyncRequest& request) {
  RETURN_IF_ERROR(CheckAgentRelease(request.protocol(), request.machine().host().agent_version()));
  if (request.database_id() != database_.id()) {
    return Precondition("the agent's tasks belong to another server's database");
  }
  if (fleet_.TakeHeartbeat(agent_id, session, request)) return absl::OkStatus();
  const AgentsTurn turn(*this);
  ASSIGN_OR_RETURN(AgentState * agent, FindAgent(agent_id));
  const Presence presence = fleet_.PresenceOf(agent_id);
  const int64_t failures = failures_;
  if (session < presence.newest_session) return Superseded();
  if (presence.session != 0 && agent->record.boot_id != request.boot_id()) {
    return absl::UnavailableError("this agent is still connected from another machine or boot");
  }
  RETURN_IF_ERROR(StoreMachine(*agent, request));
  ASSIGN_OR_RETURN(agent, FindAgent(agent_id));
  if (presence.session == 0) LogInfo("agent ", agent->record.name, " is online");
  const auto is_running = [&](const std::string& token) {
    return agent->FindLaneOfTask(token) != nullptr;
  };
  if (fleet_.Absorb(agent_id, session, request, is_running)) {
    RefreshOffer(*agent);
    Apply([](Transaction&) {
      return absl::OkStatus();
    }).IgnoreError();  // Else Tick will place them.
  }
  if (state_ && !request.ready().empty()) MeetReadyNodes(state_->agents.at(agent_id));
  if (failures_ == failures && request.ready().empty()) fleet_.NoteSettled(agent_id, request);
  return absl::OkStatus();
}

void Coordinator::MeetReadyNodes(const AgentState& agent) {
  std::vector<std::pair<std::shared_ptr<Lane>, int>> complete;
  for (const auto& [case_id, lane] : agent.lanes) {
    if (!lane->Gathering()) continue;
    std::vector<int> ports;
    for (const db::TaskRecord& task : lane->attempts[0].tasks) {
      const Presence presence = fleet_.PresenceOf(lane->record.nodes[task.node_rank].agent_id);
      const auto ready = presence.ready.find(task.token);
      if (presence.session != 0 && ready != presence.ready.end()) ports.push_back(ready->second);
    }
    if (ports.size() == lane->record.nodes.size()) complete.emplace_back(lane, ports[0]);
  }
  if (complete.empty()) return;
  Apply([&](Transaction& txn) {
    for (const auto& [lane, first_port] : complete) OpenRendezvous(txn, *lane, first_port);
    return absl::OkStatus();
  }).IgnoreError();  // Else the next heartbeat tries again.
}

absl::StatusOr<v1::SyncResponse> Coordinator::Wanted(const std::string& agent_id, int64_t session) {
  if (std::optional<v1::SyncResponse> kept = fleet_.KeptWanted(agent_id, session))
    return *std::move(kept);
  const AgentsTurn turn(*this);
  ASSIGN_OR_RETURN(const AgentState* agent, FindAgent(agent_id));
  const Presence presence = fleet_.PresenceOf(agent_id);
  if (presence.session != session) return Superseded();
  return fleet_.KeepWanted(agent_id, MakeWanted(*state_, *agent, presence, settings_));
}

void Coordinator::Disconnect(const std::string& agent_id, int64_t session) {
  const AgentsTurn turn(*this);
  if (!fleet_.Disconnect(agent_id, session)) return;
  if (const absl::StatusOr<AgentState*> agent = FindAgent(agent_id); agent.ok()) {
    LogInfo("agent ", (*agent)->record.name, " is offline");
    RefreshOffer(**agent);
  }
}

absl::StatusOr<ActiveTask> Coordinator::FindTask(const std::string& agent_id,
                                                 const std::string& token) {
  const AgentsTurn turn(*this);
  ASSIGN_OR_RETURN(const std::shared_ptr<Lane> lane, FindLane(agent_id, token));
  const RunningTask running = lane->TaskOf(token);
  const db::RunSlot& slot = running.attempt.slot;
  return ActiveTask{
      running.task.id,
      slot.kind,
      lane->CommandOf(slot),
      {lane->spec.metrics().begin(), lane->spec.metrics().end()},
      lane->SourceOf(lane->spec.variants(slot.variant)).manifest(),
      lane->DeviceCount(),
      lane->RankOf(agent_id),
      static_cast<int>(lane->record.nodes.size()),
      {lane->spec.communication_kernels().begin(), lane->spec.communication_kernels().end()},
      {lane->spec.formats().begin(), lane->spec.formats().end()},
      running.attempt.benchmarks,
      slot.repeat,
      lane->spec.allow_failures(),
      lane->spec.profile_step(),
      lane->job.id(),
      running.attempt.run_id};
}

absl::Status Coordinator::Finish(const std::string& agent_id, const std::string& token,
                                 const TaskResult& result) {
  Finishing own{agent_id, token, result};
  std::unique_lock queue_lock(finishing_mutex_);
  finishing_.push_back(&own);
  queue_lock.unlock();
  const AgentsTurn turn(*this);
  if (own.outcome) return *own.outcome;

  queue_lock.lock();
  std::erase(finishing_, &own);
  const auto end = finishing_.begin() + std::min(std::ssize(finishing_), kMostInACommit - 1);
  std::vector<Finishing*> group(finishing_.begin(), end);
  group.push_back(&own);
  finishing_.erase(finishing_.begin(), end);
  queue_lock.unlock();
  const absl::Status committed = Apply([&](Transaction& txn) {
    for (Finishing* one : group) {
      const absl::StatusOr<std::shared_ptr<Lane>> lane = FindLane(one->agent_id, one->token);
      one->outcome = lane.status();
      if (lane.ok()) EndTask(txn, **lane, one->token, one->result);
      RETURN_IF_ERROR(txn.db.error());
    }
    return absl::OkStatus();
  });
  // A refusal too may rest on what has now been undone.
  for (Finishing* one : group) {
    if (!committed.ok()) one->outcome = committed;
  }
  return own.outcome.value_or(committed);
}

}  // namespace benchlane::server
