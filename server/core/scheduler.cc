#include "server/core/scheduler.h"

#include <algorithm>

namespace benchlane::server {
namespace {

bool CannotShareAgent(const disk::Demand& a, const disk::Demand& b) {
  if (a.resources().exclusive() || b.resources().exclusive()) return true;
  return (a.collects() || b.collects() || a.build() != b.build()) &&
         std::ranges::find_first_of(a.workdirs(), b.workdirs()) != a.workdirs().end();
}

}  // namespace

void Scheduler::SetOffer(const std::string& agent_id, Offer offer) {
  offers_[agent_id] = std::move(offer);
  ++fleet_version_;
  Reindex(agent_id);
}

void Scheduler::RemoveOffer(const std::string& agent_id) {
  offers_.erase(agent_id);
  cases_on_agent_.erase(agent_id);
  ++fleet_version_;
  Reindex(agent_id);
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
    const std::optional<Spot> spot = FindSpot(*queue, kept);
    if (!spot) continue;
    if (spot->ready) return PlaceHead(*queue, *spot);
    for (const v1::Device* device : spot->devices) kept.device_ids.insert(device->id());
    kept.demands.emplace(spot->agent_id, &queue->demand);
  }
  return std::nullopt;
}

void Scheduler::Hold(const db::Claim& claim, const std::string& agent_id,
                     const v1::Inventory& devices) {
  Holding& holding = holdings_[claim.case_id] = {claim, agent_id};
  for (const v1::Device& device : devices.devices()) {
    holding.device_ids.push_back(device.id());
    case_on_device_[device.id()] = claim.case_id;
  }
  cases_on_agent_[agent_id].insert(claim.case_id);
  Share& share = shares_[claim.user];
  share = {share.devices + devices.devices_size(), ++placements_};
  Reindex(agent_id);
}

void Scheduler::Release(int64_t case_id) {
  const auto node = holdings_.extract(case_id);
  if (node.empty()) return;
  const Holding& holding = node.mapped();
  for (const std::string& id : holding.device_ids) case_on_device_.erase(id);
  cases_on_agent_[holding.agent_id].erase(case_id);
  shares_[holding.claim.user].devices -= std::ssize(holding.device_ids);
  Reindex(holding.agent_id);
}

std::string Scheduler::WhyWaiting(const db::Claim& claim) const {
  return ExplainWait(Pinned(claim.job_id, claim.demand).value_or(claim.demand), offers_);
}

std::string Scheduler::AgentOf(int64_t case_id) const {
  const auto holding = holdings_.find(case_id);
  return holding == holdings_.end() ? "" : holding->second.agent_id;
}

int64_t Scheduler::HolderOf(const std::string& device_id) const {
  const auto held = case_on_device_.find(device_id);
  return held == case_on_device_.end() ? 0 : holdings_.at(held->second).claim.job_id;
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

std::optional<Scheduler::Spot> Scheduler::FindSpot(Queue& queue, const Kept& kept) {
  if (queue.fleet_version != fleet_version_) {
    queue.vendors = VendorsFor(queue.demand, offers_);
    queue.fleet_version = fleet_version_;
  }
  const int wanted = queue.demand.resources().devices();
  std::optional<Spot> nearest;
  int64_t least_in_the_way = INT64_MAX;
  for (const std::string& vendor : queue.vendors) {
    for (const std::string& agent_id : open_agents_[vendor]) {
      for (DeviceList& devices : SuitableDevices(queue.demand, vendor, offers_.at(agent_id))) {
        std::erase_if(devices, [&](const v1::Device* device) {
          return case_on_device_.contains(device->id()) || kept.device_ids.contains(device->id());
        });
        if (std::ssize(devices) > wanted) devices.resize(wanted);
        const int64_t in_the_way =
            wanted - std::ssize(devices) + CountClashes(queue.demand, agent_id, kept);
        if (in_the_way == 0) return Spot{agent_id, devices, true};
        if (in_the_way < least_in_the_way) {
          nearest = Spot{agent_id, devices};
          least_in_the_way = in_the_way;
        }
      }
    }
  }
  return nearest;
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

Placement Scheduler::PlaceHead(Queue& queue, const Spot& spot) {
  const auto [job_id, case_id] = *queue.cases.begin();
  queue.cases.erase(queue.cases.begin());
  Placement placement{case_id, spot.agent_id};
  for (const v1::Device* device : spot.devices) *placement.devices.add_devices() = *device;
  if (queue.demand.pinned_model().empty()) {
    const v1::Device& device = *spot.devices.front();
    placement.pin = {job_id, queue.demand.resources(), device.vendor(), device.model()};
    AddPin(*placement.pin);
  }
  Hold({case_id, job_id, queue.user, queue.priority, queue.demand}, spot.agent_id,
       placement.devices);
  return placement;
}

void Scheduler::Reindex(const std::string& agent_id) {
  for (auto& [vendor, agents] : open_agents_) agents.erase(agent_id);
  const auto offer = offers_.find(agent_id);
  if (offer == offers_.end() || !offer->second.unavailable.empty()) return;
  for (const v1::Device& device : offer->second.machine.inventory().devices()) {
    // A device that two agents offer may be freed by the other, which does not reindex this one.
    const auto held = case_on_device_.find(device.id());
    if (held == case_on_device_.end() || holdings_.at(held->second).agent_id != agent_id) {
      open_agents_[device.vendor()].insert(agent_id);
    }
  }
}

}  // namespace benchlane::server
