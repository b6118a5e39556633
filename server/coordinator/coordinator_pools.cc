#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/coordinator/coordinator.h"

namespace benchlane::server {
namespace {

// Nothing if the agent is not of that pool.
std::optional<std::string> AllocationIn(const std::string& pool, const AgentState& agent) {
  absl::string_view allocation = agent.record.machine.allocation();
  if (!absl::ConsumePrefix(&allocation, pool + "/")) return std::nullopt;
  return std::string(allocation);
}

std::string AllocationEnded(const AgentState& agent) {
  return absl::StrCat("the allocation of agent ", agent.record.name, " ended");
}

v1::PoolAgent DescribePoolAgent(const AgentState& agent_state, const Offer& offer) {
  v1::PoolAgent agent;
  agent.set_available(offer.unavailable.empty());
  agent.set_lanes(static_cast<int>(agent_state.lanes.size()));
  if (offer.remaining_ms) agent.set_remaining_ms(*offer.remaining_ms);
  for (const v1::Device& device : offer.machine.inventory().devices()) {
    if (!absl::c_linear_search(agent.models(), device.model())) agent.add_models(device.model());
  }
  return agent;
}

}  // namespace

absl::StatusOr<Coordinator::Load> Coordinator::CurrentLoad() {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureState());
  return Load{DemandsOf(state_->scheduler), state_->scheduler.lanes()};
}

absl::StatusOr<v1::SyncPoolResponse> Coordinator::SyncPool(const v1::Token& caller,
                                                           const v1::SyncPoolRequest& request) {
  const std::set<std::string> live(request.allocations().begin(), request.allocations().end());
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(EnsureState());
  ASSIGN_OR_RETURN(const bool news, pool_notes_.Set(request, state_->scheduler));
  if (news) fleet_changed_ = unsettled_ = true;

  std::vector<AgentState*> gone;
  for (auto& [id, agent] : state_->agents) {
    const std::optional<std::string> allocation = AllocationIn(request.pool(), agent);
    if (allocation && !live.contains(*allocation) && fleet_.PresenceOf(id).session == 0 &&
        agent.record.token_id == caller.id()) {
      gone.push_back(&agent);
    }
  }
  RETURN_IF_ERROR(EndAllocations(gone));

  v1::SyncPoolResponse response;
  for (v1::Demand& demand : DemandsOf(state_->scheduler)) {
    *response.add_demands() = std::move(demand);
  }
  for (const auto& [id, agent] : state_->agents) {
    if (const std::optional<std::string> allocation = AllocationIn(request.pool(), agent)) {
      v1::PoolAgent& entry = *response.add_agents();
      entry = DescribePoolAgent(agent, state_->scheduler.offers().at(id));
      entry.set_allocation(*allocation);
    }
  }
  return response;
}

absl::Status Coordinator::TendPools(absl::Duration elapsed, const Fleet::Lapses& lapses) {
  if (pool_notes_.Age(elapsed, state_->scheduler)) fleet_changed_ = unsettled_ = true;
  std::vector<AgentState*> ended;
  std::set<std::string> ids = lapses.leaving;
  for (const auto& [id, was_online] : lapses.silent) ids.insert(id);
  for (const std::string& id : ids) {
    if (!state_->agents.contains(id)) continue;
    AgentState& agent = state_->agents.at(id);
    const Presence presence = fleet_.PresenceOf(id);
    const bool offline = presence.session == 0;
    const bool out_of_time = presence.leaving && presence.remaining_ms == 0;
    const bool has_left = presence.leaving && offline && agent.lanes.empty();
    const bool vanished = !agent.record.machine.allocation().empty() && agent.lanes.empty() &&
                          offline && presence.silent_for > settings_.lease;
    if ((out_of_time && !agent.lanes.empty()) || has_left || vanished) ended.push_back(&agent);
  }
  return EndAllocations(ended);
}

absl::Status Coordinator::EndAllocations(const std::vector<AgentState*>& agents) {
  if (agents.empty()) return absl::OkStatus();
  return Apply([&](Transaction& txn) {
    for (AgentState* agent : agents) {
      LoseAllLanes(txn, *agent, AllocationEnded(*agent));
      const std::string id = agent->record.id;
      // One that is still connected is first told that it may go.
      if (fleet_.PresenceOf(id).session != 0) continue;
      LogInfo("agent ", agent->record.name, " has left");
      RemoveAgent(txn, *agent);
      fleet_.Forget(id);
    }
    return absl::OkStatus();
  });
}

}  // namespace benchlane::server
