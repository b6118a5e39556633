#include "server/scheduling/scheduler.h"

#include <algorithm>

#include "lib/spec/lane.h"
#include "server/scheduling/locality.h"

namespace benchlane::server {
namespace {

bool CannotShareAgent(const disk::Demand& a, const disk::Demand& b) {
  if (a.resources().exclusive() || b.resources().exclusive()) return true;
  return (a.collects() || b.collects() || a.build() != b.build()) &&
         std::ranges::find_first_of(a.workdirs(), b.workdirs()) != a.workdirs().end();
}

}  // namespace

void Scheduler::SetOffer(const std::string& agent_id, Offer offer) {
  Offer& kept = offers_[agent_id];
  for (auto& [key, queue] : queues_) {
    queue.stale =
        queue.stale || MayChangeChoices(queue.demand, queue.vendors, queue.models, kept, offer);
  }
  kept = std::move(offer);
  for (const v1::Device& device : kept.machine.inventory().devices())
    stock_.insert(device.vendor());
  Reindex(agent_id);
}

void Scheduler::RemoveOffer(const std::string& agent_id) {
  SetOffer(agent_id, {});
  offers_.erase(agent_id);
  cases_on_agent_.erase(agent_id);
}

void Scheduler::Enqueue(const db::Claim& claim) {
  QueueFor(claim.priority, claim.user, claim.demand).cases.emplace(claim.job_id, claim.case_id);
}

void Scheduler::DropWaiting(int64_t job_id) {
  for (auto& [key, queue] : queues_) {
    queue.cases.erase(queue.cases.lower_bound({job_id, 0}),
                      queue.cases.lower_bound({job_id + 1, 0}));
  }
  std::erase_if(queues_, [](const auto& entry) { return entry.second.cases.empty(); });
}

void Scheduler::AddPin(const db::Pin& pin) {
  pins_[{pin.job_id, pin.resources.SerializeAsString()}] = pin;
}

void Scheduler::DropPins(int64_t job_id) {
  pins_.erase(pins_.lower_bound({job_id, ""}), pins_.lower_bound({job_id + 1, ""}));
}

std::optional<Placement> Scheduler::PlaceNext() {
  Kept kept;
  for (Queue* queue : QueuesInOrder()) {
    const Spots spots = FindSpots(*queue, kept);
    if (spots.in_the_way == 0) return PlaceHead(*queue, spots);
    for (const Spot& spot : spots.nodes) {
      for (const v1::Device* device : spot.devices) kept.device_ids.insert(device->id());
      kept.demands.emplace(spot.agent_id, &queue->demand);
    }
  }
  return std::nullopt;
}

void Scheduler::Hold(const db::Claim& claim, const std::vector<db::LaneNode>& nodes) {
  Holding& holding = holdings_[claim.case_id] = {claim};
  Share& share = shares_[claim.user];
  share.last_served = ++placements_;
  for (const db::LaneNode& node : nodes) {
    std::vector<std::string>& ids = holding.nodes[node.agent_id];
    for (const v1::Device& device : node.devices.devices()) {
      ids.push_back(device.id());
      case_on_device_[device.id()] = claim.case_id;
    }
    cases_on_agent_[node.agent_id].insert(claim.case_id);
    share.devices += std::ssize(ids);
  }
  for (const db::LaneNode& node : nodes) Reindex(node.agent_id);
}

void Scheduler::Release(int64_t case_id) {
  const auto entry = holdings_.extract(case_id);
  if (entry.empty()) return;
  const Holding& holding = entry.mapped();
  for (const auto& [agent_id, ids] : holding.nodes) {
    for (const std::string& id : ids) case_on_device_.erase(id);
    cases_on_agent_[agent_id].erase(case_id);
    shares_[holding.claim.user].devices -= std::ssize(ids);
  }
  for (const auto& [agent_id, ids] : holding.nodes) Reindex(agent_id);
}

std::string Scheduler::WhyWaiting(const db::Claim& claim) const {
  return ExplainWait(DemandOf(claim), offers_);
}

void Scheduler::ForEachQueue(absl::FunctionRef<void(const db::Claim&, int64_t)> visit) const {
  for (const auto& [key, queue] : queues_) {
    if (queue.cases.empty()) continue;
    const auto [job_id, case_id] = *queue.cases.begin();
    visit({case_id, job_id, queue.user, queue.priority, queue.demand}, std::ssize(queue.cases));
  }
}

std::vector<std::string> Scheduler::AgentsOf(int64_t case_id) const {
  std::vector<std::string> agents;
  if (const auto holding = holdings_.find(case_id); holding != holdings_.end()) {
    for (const auto& [agent_id, ids] : holding->second.nodes) agents.push_back(agent_id);
  }
  return agents;
}

const db::Claim* Scheduler::HolderOf(const std::string& device_id) const {
  const auto held = case_on_device_.find(device_id);
  return held == case_on_device_.end() ? nullptr : &holdings_.at(held->second).claim;
}

Scheduler::Queue& Scheduler::QueueFor(int priority, const std::string& user,
                                      const disk::Demand& demand) {
  const auto [entry, added] = queues_.try_emplace({priority, user, demand.SerializeAsString()});
  if (added) entry->second = {priority, user, demand};
  return entry->second;
}

std::optional<disk::Demand> Scheduler::Pinned(int64_t job_id, const disk::Demand& demand) const {
  if (!demand.pinned_model().empty()) return std::nullopt;
  const auto pin = pins_.find({job_id, demand.resources().SerializeAsString()});
  if (pin == pins_.end()) return std::nullopt;
  disk::Demand pinned = demand;
  pinned.mutable_resources()->set_vendor(pin->second.vendor);
  pinned.set_pinned_model(pin->second.model);
  return pinned;
}

std::vector<Scheduler::Queue*> Scheduler::QueuesInOrder() {
  // A pin moves its job's cases to another queue, when they come to the head of their first.
  for (auto& [key, queue] : queues_) {
    while (!queue.cases.empty()) {
      const int64_t job_id = queue.cases.begin()->first;
      const std::optional<disk::Demand> pinned = Pinned(job_id, queue.demand);
      if (!pinned) break;
      const auto end = queue.cases.lower_bound({job_id + 1, 0});
      QueueFor(queue.priority, queue.user, *pinned).cases.insert(queue.cases.begin(), end);
      queue.cases.erase(queue.cases.begin(), end);
    }
  }
  std::erase_if(queues_, [](const auto& entry) { return entry.second.cases.empty(); });

  std::vector<Queue*> order;
  for (auto& [key, queue] : queues_) order.push_back(&queue);
  std::ranges::sort(order, {}, [this](const Queue* queue) {
    const Share& share = shares_[queue->user];
    return std::tuple(-int64_t{queue->priority}, share.devices, share.last_served,
                      *queue->cases.begin());
  });
  return order;
}

Scheduler::Spots Scheduler::FindSpots(Queue& queue, const Kept& kept) {
  const disk::Demand& demand = queue.demand;
  const bool alone = spec::NodeCount(demand.resources()) == 1;
  if (std::exchange(queue.stale, false)) {
    queue.vendors = VendorsFor(demand, offers_, &stock_);
    if (!alone) queue.models = ModelsOnEnoughNodes(demand, offers_);
    queue.unserved = false;
  }
  Spots nearest;
  if (std::exchange(queue.unserved, true)) return nearest;
  std::map<std::string, std::vector<Spot>> by_model;
  for (const std::string& vendor : queue.vendors) {
    for (const std::string& agent_id : open_agents_[vendor]) {
      for (DeviceList& devices : SuitableDevices(demand, vendor, offers_.at(agent_id))) {
        queue.unserved = false;
        const std::string& model = devices[0]->model();
        Spot spot = Assess(demand, {agent_id, devices}, kept);
        if (alone && spot.in_the_way < nearest.in_the_way) nearest = {{spot}, spot.in_the_way};
        if (nearest.in_the_way == 0) return nearest;
        // Devices kept for a lane that cannot be would only stand idle.
        if (!queue.models.contains(model)) continue;
        by_model[model].push_back({agent_id, std::move(devices), spot.in_the_way});
      }
    }
  }
  for (auto& [model, candidates] : by_model) {
    Spots spots = ChooseSpots(demand, std::move(candidates), kept);
    if (spots.in_the_way < nearest.in_the_way) nearest = std::move(spots);
  }
  return nearest;
}

Scheduler::Spots Scheduler::ChooseSpots(const disk::Demand& demand, std::vector<Spot> candidates,
                                        Kept kept) {
  const int wanted = spec::NodeCount(demand.resources());
  std::ranges::stable_sort(candidates, {}, &Spot::in_the_way);
  Spots spots{{}, 0};
  // Assessed again, since two agents may offer one device.
  for (const bool only_ready : {true, false}) {
    for (Spot& candidate : candidates) {
      if (std::ssize(spots.nodes) == wanted || candidate.devices.empty()) continue;
      const Spot spot = Assess(demand, candidate, kept);
      if (only_ready && spot.in_the_way > 0) continue;
      for (const v1::Device* device : spot.devices) kept.device_ids.insert(device->id());
      spots.nodes.push_back(spot);
      spots.in_the_way += spot.in_the_way;
      candidate.devices.clear();
    }
  }
  spots.in_the_way += (wanted - std::ssize(spots.nodes)) * (demand.resources().devices() + 1);
  // So that the same agents have the same ranks each time.
  std::ranges::sort(spots.nodes, {},
                    [&](const Spot& spot) { return offers_.at(spot.agent_id).name; });
  return spots;
}

Scheduler::Spot Scheduler::Assess(const disk::Demand& demand, Spot spot, const Kept& kept) {
  const int wanted = demand.resources().devices();
  std::erase_if(spot.devices, [&](const v1::Device* device) {
    return case_on_device_.contains(device->id()) || kept.device_ids.contains(device->id());
  });
  spot.devices = ClosestDevices(std::move(spot.devices), wanted);
  spot.in_the_way = wanted - std::ssize(spot.devices) + CountClashes(demand, spot.agent_id, kept);
  return spot;
}

int Scheduler::CountClashes(const disk::Demand& demand, const std::string& agent_id,
                            const Kept& kept) {
  int clashes = 0;
  for (const int64_t case_id : cases_on_agent_[agent_id]) {
    clashes += CannotShareAgent(demand, holdings_.at(case_id).claim.demand) ? 1 : 0;
  }
  for (auto [entry, end] = kept.demands.equal_range(agent_id); entry != end; ++entry) {
    clashes += CannotShareAgent(demand, *entry->second) ? 1 : 0;
  }
  return clashes;
}

Placement Scheduler::PlaceHead(Queue& queue, const Spots& spots) {
  const auto [job_id, case_id] = *queue.cases.begin();
  queue.cases.erase(queue.cases.begin());
  Placement placement{case_id};
  for (const Spot& spot : spots.nodes) {
    db::LaneNode& node = placement.nodes.emplace_back();
    node = {spot.agent_id, {}, offers_.at(spot.agent_id).machine.host()};
    for (const v1::Device* device : spot.devices) *node.devices.add_devices() = *device;
  }
  if (queue.demand.pinned_model().empty()) {
    const v1::Device& device = placement.nodes[0].devices.devices(0);
    placement.pin = {job_id, queue.demand.resources(), device.vendor(), device.model()};
    AddPin(*placement.pin);
  }
  Hold({case_id, job_id, queue.user, queue.priority, queue.demand}, placement.nodes);
  return placement;
}

void Scheduler::Reindex(const std::string& agent_id) {
  for (auto& [vendor, agents] : open_agents_) agents.erase(agent_id);
  const auto offer = offers_.find(agent_id);
  if (offer == offers_.end() || !offer->second.unavailable.empty()) return;
  for (const v1::Device& device : offer->second.machine.inventory().devices()) {
    // A device that two agents offer may be freed by the other, which does not reindex this one.
    const auto held = case_on_device_.find(device.id());
    if (held == case_on_device_.end() || !holdings_.at(held->second).nodes.contains(agent_id)) {
      if (!open_agents_[device.vendor()].insert(agent_id).second) continue;
      for (auto& [key, queue] : queues_) {
        queue.unserved = queue.unserved &&
                         (std::ranges::count(queue.vendors, device.vendor()) == 0 ||
                          SuitableDevices(queue.demand, device.vendor(), offer->second).empty());
      }
    }
  }
}

}  // namespace benchlane::server
