#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "db/database.h"
#include "server/coordinator/lanes.h"
#include "server/coordinator/submission.h"
#include "server/fleet/fleet.h"
#include "server/fleet/pools.h"

namespace benchlane::server {

// What it takes to store and judge the outputs of a task that runs.
struct ActiveTask {
  int64_t task_id = 0;
  v1::RunKind kind = v1::RUN_KIND_UNSPECIFIED;
  v1::Command command;
  std::vector<v1::MetricRule> rules;
  std::string manifest;
  // Of the whole lane.
  int devices = 0;
  int node_rank = 0;
  int nodes = 1;
  std::vector<std::string> communication_kernels;
  metrics::Formats formats;
  // Those that its filter asks for. Empty without one.
  Benchmarks benchmarks;
  int repeat = 0;
  double allow_failures = 0;
  std::string profile_step;
  int64_t job_id = 0;
  int64_t run_id = 0;
};

// The one owner of jobs, lanes and agents. It has no threads, sockets or clock of its own, and is
// safe to call from many threads.
//
// Each call is one transaction: nobody hears of a change before it is on disk, and if it cannot be
// written the state is read again, so that memory never runs ahead of the database.
class Coordinator {
 public:
  // Hears of each committed change. It may be called under the lock, so it must not call back.
  using Listener = std::function<void(const Touched&)>;
  Coordinator(db::Database& database, Settings settings, Listener listener);

  // The same request again gives the same job.
  absl::StatusOr<v1::Job> Submit(const Submission& submission);
  absl::StatusOr<v1::Job> Cancel(const v1::Token& caller, int64_t job_id);

  // Sets the reason of each case that waits, or that runs but is held up, and how a comparison
  // stands.
  absl::Status ExplainWaits(std::vector<v1::Case>& cases);

  // Whether no case waits or runs.
  bool Idle();

  // Whether any agent's offer has changed since the last call.
  bool TakeFleetChanged() { return fleet_changed_.exchange(false); }

  // Lets time pass, which ends leases, and makes up for changes that could not be written.
  absl::Status Tick(absl::Duration elapsed);

  const Settings& settings() const { return settings_; }

  // The calls about agents are in coordinator_agents.cc, and theirs in coordinator_sync.cc.

  absl::Status Enrol(const v1::Token& caller, const v1::EnrolRequest& request);
  absl::Status ChangeAgent(const v1::Token& caller, const v1::ChangeAgentRequest& request);
  // Waits for no commit. With `live`, agents are asked to send their readings often for a while.
  absl::StatusOr<std::vector<v1::Agent>> ListAgents(bool live = false, size_t first = 0,
                                                    size_t most = SIZE_MAX);

  // A number for a new Sync stream. A higher one takes over from a lower.
  int64_t NewSession() { return ++sessions_; }
  // Sync, if the message is only a heartbeat. It waits for nothing.
  bool TakeHeartbeat(const std::string& agent_id, int64_t session, const v1::SyncRequest& request) {
    return fleet_.TakeHeartbeat(agent_id, session, request);
  }
  // Neither this nor Wanted waits for a commit when the message is only a heartbeat.
  absl::Status Sync(const std::string& agent_id, int64_t session, const v1::SyncRequest& request);
  // After a Sync of this session.
  absl::StatusOr<v1::SyncResponse> Wanted(const std::string& agent_id, int64_t session);
  void Disconnect(const std::string& agent_id, int64_t session);

  // Both give FAILED_PRECONDITION unless the task is this agent's and has not ended.
  absl::StatusOr<ActiveTask> FindTask(const std::string& agent_id, const std::string& token);
  // Those that arrive during another commit share the next.
  absl::Status Finish(const std::string& agent_id, const std::string& token,
                      const TaskResult& result);

  // Those about agents that come and go with the work are in coordinator_pools.cc.

  struct Load {
    std::vector<v1::Demand> demands;
    int64_t lanes = 0;
  };
  absl::StatusOr<Load> CurrentLoad();
  absl::StatusOr<v1::SyncPoolResponse> SyncPool(const v1::Token& caller,
                                                const v1::SyncPoolRequest& request);

 private:
  struct Finishing {
    const std::string& agent_id;
    const std::string& token;
    const TaskResult& result;
    // Set under `mutex_`, by whichever caller commits it.
    std::optional<absl::Status> outcome;
  };

  // Holds `mutex_` for an agent's call. Agents queue among themselves first, so that a user's call
  // is never behind more than one or two of them, however large the fleet.
  struct AgentsTurn {
    explicit AgentsTurn(Coordinator& owner) : queue(owner.agents_queue_), lock(owner.mutex_) {}
    const std::lock_guard<std::mutex> queue;
    const std::lock_guard<std::mutex> lock;
  };

  // The rest need `mutex_`.

  absl::Status EnsureState();
  // Runs `body` and Settle as one transaction. After a failure `state_` is empty.
  absl::Status Apply(absl::FunctionRef<absl::Status(Transaction&)> body);
  absl::StatusOr<AgentState*> FindAgent(const std::string& agent_id);
  absl::StatusOr<std::shared_ptr<Lane>> FindLane(const std::string& agent_id,
                                                 const std::string& token);
  void DescribeRunning(v1::Case& item);
  std::string WhyHeldUp(const Lane& lane);
  void RefreshOffer(const AgentState& agent);
  void RemoveAgent(Transaction& txn, AgentState& agent);
  absl::Status StoreMachine(AgentState& agent, const v1::SyncRequest& request);
  void MeetReadyNodes(const AgentState& agent);
  // Tells `fleet_` what has been committed about the agents that were touched or given a new offer.
  void Publish(std::set<std::string> touched);
  absl::Status TendPools(absl::Duration elapsed, const Fleet::Lapses& lapses);
  // Their cases move elsewhere, and those that are offline are forgotten.
  absl::Status EndAllocations(const std::vector<AgentState*>& agents);

  db::Database& database_;
  const Settings settings_;
  const Listener listener_;
  std::atomic<int64_t> sessions_ = 0;
  std::atomic<bool> fleet_changed_ = false;
  std::atomic<bool> has_published_ = false;
  Fleet fleet_;

  std::mutex finishing_mutex_;
  std::vector<Finishing*> finishing_;

  std::mutex agents_queue_;
  std::mutex mutex_;  // Guards all below.
  std::optional<State> state_;
  // The agents whose offer has changed since Publish.
  std::set<std::string> reoffered_;
  // How many transactions have failed.
  int64_t failures_ = 0;
  // Cases may fit that have not been placed.
  bool unsettled_ = true;
  PoolNotes pool_notes_;
};

}  // namespace benchlane::server
