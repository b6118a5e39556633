#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "db/cases.h"
#include "db/lanes.h"
#include "server/scheduling/matching.h"

namespace benchlane::server {

struct Placement {
  int64_t case_id = 0;
  std::vector<db::LaneNode> nodes;
  // Set by the job's first placement for these resources.
  std::optional<db::Pin> pin;
};

// A pure core: from the waiting cases and the fleet to lanes.
//
// Cases go by priority, then to the user who holds the fewest devices or was served longest ago,
// then by age. Cases of one priority, user and demand share a queue, and a decision looks only at
// the head of each queue and at agents with a free device. A head that must wait keeps the free
// devices of as many agents as it needs from those behind it, so that a large case is not starved
// by small ones. It gets all its nodes in one decision, or none.
class Scheduler {
 public:
  void SetOffer(const std::string& agent_id, Offer offer);
  // The agent holds no lane.
  void RemoveOffer(const std::string& agent_id);
  const Offers& offers() const { return offers_; }

  void Enqueue(const db::Claim& claim);
  // Takes the job's waiting cases out of the queue.
  void DropWaiting(int64_t job_id);

  void AddPin(const db::Pin& pin);
  void DropPins(int64_t job_id);

  // The next case that can start now. Its devices are held until Release.
  std::optional<Placement> PlaceNext();
  // Holds the devices of a lane from before a restart.
  void Hold(const db::Claim& claim, const std::vector<db::LaneNode>& nodes);
  void Release(int64_t case_id);

  std::string WhyWaiting(const db::Claim& claim) const;
  // Its demand, with its job's pin if that has one.
  disk::Demand DemandOf(const db::Claim& claim) const {
    return Pinned(claim.job_id, claim.demand).value_or(claim.demand);
  }
  // Calls `visit` with the head and the length of each queue.
  void ForEachQueue(absl::FunctionRef<void(const db::Claim&, int64_t)> visit) const;
  int64_t lanes() const { return std::ssize(holdings_); }

  // The case that holds the device, or null.
  const db::Claim* HolderOf(const std::string& device_id) const;
  // The agents of the case's lane.
  std::vector<std::string> AgentsOf(int64_t case_id) const;
  bool idle() const { return queues_.empty() && holdings_.empty(); }

 private:
  using QueueKey = std::tuple<int, std::string, std::string>;
  struct Queue {
    int priority = 0;
    std::string user;
    disk::Demand demand;
    // Job and case ids, so the oldest is first.
    absl::btree_set<std::pair<int64_t, int64_t>> cases;
    // VendorsFor and, for several nodes, ModelsOnEnoughNodes, unless it is `stale`.
    std::vector<std::string> vendors;
    std::set<std::string> models;
    bool stale = true;
    // No agent with a free device suits it, so there is no need to look.
    bool unserved = false;
  };
  struct Holding {
    db::Claim claim;
    // The ids of its devices, by agent.
    std::map<std::string, std::vector<std::string>> nodes;
  };
  struct Share {
    int64_t devices = 0;
    int64_t last_served = 0;
  };
  // What one decision keeps back for heads that wait.
  struct Kept {
    std::set<std::string> device_ids;
    std::multimap<std::string, const disk::Demand*> demands;  // By agent.
  };
  struct Spot {
    std::string agent_id;
    DeviceList devices;
    // Devices that are not free, and lanes that it cannot run beside.
    int64_t in_the_way = 0;
  };
  struct Spots {
    std::vector<Spot> nodes;
    int64_t in_the_way = INT64_MAX;
  };

  Queue& QueueFor(int priority, const std::string& user, const disk::Demand& demand);
  std::optional<disk::Demand> Pinned(int64_t job_id, const disk::Demand& demand) const;
  std::vector<Queue*> QueuesInOrder();
  // Where the head can start now, or else what is nearest to that.
  Spots FindSpots(Queue& queue, const Kept& kept);
  // The best of `candidates`, which have all their suitable devices, of one model.
  Spots ChooseSpots(const disk::Demand& demand, std::vector<Spot> candidates, Kept kept);
  // `spot` with only the free devices that the demand would take.
  Spot Assess(const disk::Demand& demand, Spot spot, const Kept& kept);
  // How many lanes and kept demands on the agent cannot share it with this demand.
  int CountClashes(const disk::Demand& demand, const std::string& agent_id, const Kept& kept);
  Placement PlaceHead(Queue& queue, const Spots& spots);
  void Reindex(const std::string& agent_id);

  Offers offers_;
  // Every vendor that any offer has had.
  std::set<std::string> stock_;
  // By vendor: the available agents with a device that none of their own lanes holds.
  std::map<std::string, std::set<std::string>> open_agents_;
  std::map<QueueKey, Queue> queues_;
  std::map<std::pair<int64_t, std::string>, db::Pin> pins_;  // By job and resources.
  std::map<int64_t, Holding> holdings_;                      // By case.
  absl::flat_hash_map<std::string, std::set<int64_t>> cases_on_agent_;
  absl::flat_hash_map<std::string, int64_t> case_on_device_;
  absl::flat_hash_map<std::string, Share> shares_;  // By user.
  int64_t placements_ = 0;
};

}  // namespace benchlane::server
