#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/tasks/reconciler.h"
#include "tests/sim/machine.h"
#include "tests/sim/network.h"

namespace benchlane::sim {

// The real reconciler, with what agent/executor.cc and agent/server_link.cc do around it done to a
// Machine and a Network.
class Agent {
 public:
  Agent(World& world, Server& server, Network& network, int number, v1::Machine description);

  // One turn of the agent's loop, or its start if it is down.
  void Step();

  // The faults. Each that returns a bool says whether it found something to strike.
  void Kill();
  void Reboot();
  void BreakStream();
  bool KillSupervisor();
  bool EvictWorkspace();
  // Removes a task that the server knows to have started, and returns its token or "".
  std::string LoseTaskFolder();

  const std::string& id() const { return id_; }
  const std::string& name() const { return name_; }
  Machine& machine() { return machine_; }
  bool HoldsNothing() const;

 private:
  struct Task {
    agent::TaskState state;
    v1::TaskSpec spec;
    std::optional<v1::Outcome> verdict;
    // Of the log and the service's log.
    std::array<int64_t, 2> sent = {};
    // It counts as busy until this second.
    int64_t retry_at = 0;
  };

  void Start();
  void TendLink();
  agent::HeldTasks Observe();
  void Report(const agent::HeldTasks& held);
  void Perform(const agent::Action& action);
  void Describe(Task& task, const v1::TaskSpec& spec);
  // Sometimes deletes the workspace just as a task needs it, unless another is at work there.
  void MaybeLoseWorkspace(const std::string& key);
  // The number of the first output of which the server may lack a part.
  std::optional<int> PendingOutput(const std::string& token, const Task& task);
  void SendOutput(const std::string& token, Task& task, int number);
  void Deliver(const std::string& token, Task& task);
  // `then` does not run if the agent has died meanwhile.
  void Call(std::function<Network::Reply()> serve, std::function<void(const Network::Reply&)> then);

  World& world_;
  Server& server_;
  Network& network_;
  const std::string id_;
  const std::string name_;
  const v1::Machine description_;
  Machine machine_;
  int deaths_ = 0;

  // What a restart forgets.
  struct Memory {
    enum { kNotEnrolled, kEnrolling, kEnrolled } enrolment = kNotEnrolled;
    std::shared_ptr<Stream> stream;
    std::optional<v1::SyncResponse> wanted;
    std::string reported;
    int64_t next_heartbeat = 0;
    std::map<std::string, Task> tasks;
    // Steps that run on the agent's pool.
    std::vector<std::function<void()>> steps;
  };
  std::optional<Memory> memory_;
};

}  // namespace benchlane::sim
