#include "tests/sim/simulation.h"

#include <algorithm>
#include <deque>

#include "tests/sim/agent.h"
#include "tests/sim/promises.h"
#include "tests/sim/users.h"

namespace benchlane::sim {
namespace {

constexpr int kStormSteps = 1200;
constexpr int kMostCalmSteps = 40'000;

// An id's first letter is its model: a large GPU, a small one or a CPU slot.
v1::Machine MachineWith(const std::vector<std::string>& ids) {
  v1::Machine machine;
  machine.mutable_host()->set_address(ids[0]);
  for (const std::string& id : ids) {
    v1::Device& device = *machine.mutable_inventory()->add_devices();
    device.set_id(id);
    device.set_vendor(id[0] == 'C' ? "cpu" : "nvidia");
    device.set_model(id[0] == 'C' ? "cpu" : id[0] == 'L' ? "large" : "small");
  }
  return machine;
}

class Simulation {
 public:
  Simulation(uint64_t seed, const fs::path& folder, Tally& tally)
      : world_(seed, tally), server_(world_, folder) {
    const std::vector<std::vector<std::string>> fleet = {
        {"L0", "L1", "L2", "C0"}, {"L2", "L3"}, {"S0", "S1", "C1"}};
    const int size = 1 + world_.Below(fleet.size());
    for (int i = 0; i < size; ++i) {
      v1::Machine machine = MachineWith(fleet[i]);
      if (i == 0) {
        machine.add_engines("podman");
        machine.add_engines("apptainer");
      } else if (world_.OneIn(3)) {
        world_.Reach("agent without an engine");
      } else {
        machine.add_engines("docker");
        fleet_.two_engines |= i == 1;
      }
      agents_.emplace_back(world_, server_, network_, i + 1, std::move(machine));
    }
    fleet_.two_nodes = size > 1;
    if (size > 1) world_.Reach("one device on two agents");
    // Each seed has only some kinds of fault, so that the rare ones are not always cut short.
    for (const Fault& fault : AllFaults()) {
      if (world_.OneIn(3)) faults_.insert(faults_.end(), fault.weight, fault);
    }
  }

  Verdict Run() {
    for (int step = 0; step < kStormSteps && world_.broken.empty(); ++step) {
      if (step % 200 == 0 && step < 800) users_.Submit(fleet_);
      if (!faults_.empty() && world_.OneIn(50)) {
        const Fault& fault = world_.Pick(faults_);
        if (fault.strike(world_.Pick(agents_))) world_.Reach(fault.name);
        promises_.Check();
      }
      Step();
    }
    world_.calm = true;
    server_.HealWrites();
    for (Agent& agent : agents_) Administer(agent, v1::ChangeAgentRequest::CHANGE_RESUME);
    for (int step = 0; world_.broken.empty() && (step % 50 != 0 || !Settled()); ++step) {
      world_.Require(step < kMostCalmSteps, "with no more faults, the work still does not end");
      Step();
    }
    promises_.CheckAtEnd();
    return {world_.broken, promises_.Fingerprint()};
  }

 private:
  struct Fault {
    const char* name;
    // False if there was nothing to strike.
    std::function<bool(Agent&)> strike;
    // More for one that seldom finds anything.
    size_t weight = 1;
  };

  std::vector<Fault> AllFaults() {
    using Transaction = v1::ChangeAgentRequest;
    const auto always = [](auto strike) {
      return [strike](Agent& agent) {
        std::invoke(strike, agent);
        return true;
      };
    };
    const auto partition = [&](int64_t least) {
      return always([this, least](Agent& agent) {
        network_.Partition(agent.id(), least + world_.Below(kLeaseSeconds / 2));
      });
    };
    return {
        {"server restart", [this](Agent&) { return RestartServer(); }},
        {"agent restart", always(&Agent::Kill)},
        {"reboot", always(&Agent::Reboot)},
        {"stream broken", always(&Agent::BreakStream)},
        {"short partition", partition(1)},
        {"long partition", partition(kLeaseSeconds + 1)},
        {"clock jump",
         always([this](Agent&) { world_.wall_clock_ms += (world_.Below(49) - 24) * 3'600'000; })},
        {"supervisor killed", &Agent::KillSupervisor, 2},
        {"workspace evicted", &Agent::EvictWorkspace, 3},
        {"task folder deleted", [this](Agent& agent) { return DeleteTaskFolder(agent); }},
        {"cancel", [this](Agent&) { return world_.OneIn(2) && users_.Cancel(); }},
        {"drain",
         [this](Agent& agent) {
           const bool drain = world_.OneIn(2);
           return Administer(agent,
                             drain ? Transaction::CHANGE_DRAIN : Transaction::CHANGE_RESUME) &&
                  drain;
         }},
        {"removal",
         [this](Agent& agent) {
           return Administer(agent, Transaction::CHANGE_RESUME) &&
                  Administer(agent, Transaction::CHANGE_REMOVE);
         }},
        {"writes fail", always([this](Agent&) { server_.BreakWrites(); })},
    };
  }

  bool DeleteTaskFolder(Agent& agent) {
    const std::string token = agent.LoseTaskFolder();
    if (!token.empty()) deleted_.push_back(token);
    return !token.empty();
  }

  // Only the server's memory and the task's folder know that a task has started, so no promise
  // covers the loss of both.
  bool RestartServer() {
    std::erase_if(deleted_,
                  [&](const auto& token) { return world_.tasks[token].final_state != 0; });
    if (deleted_.empty()) server_.Restart();
    return deleted_.empty();
  }

  bool Administer(const Agent& agent, v1::ChangeAgentRequest::Change change) {
    v1::ChangeAgentRequest request;
    request.set_name(agent.name());
    request.set_change(change);
    return server_.coordinator().ChangeAgent(server_.admin(), request).ok();
  }

  void Step() {
    const int roll = world_.Below(100);
    if (roll < 4) {
      ++world_.now;
      world_.wall_clock_ms += 1000;
      if (world_.OneIn(5)) server_.HealWrites();
      server_.coordinator().Tick(absl::Seconds(1)).IgnoreError();
    } else if (roll < 35) {
      world_.Pick(agents_).Step();
    } else if (roll < 55) {
      world_.Pick(agents_).machine().Step();
    } else if (roll < 77) {
      network_.StepCalls();
    } else {
      network_.StepStreams();
    }
    promises_.Check();
  }

  bool Settled() {
    return network_.quiet() && users_.AllAcknowledged() && promises_.AllJobsFinished() &&
           server_.coordinator().Idle() && std::ranges::all_of(agents_, &Agent::HoldsNothing);
  }

  World world_;
  Server server_;
  Network network_{world_, server_};
  Users users_{world_, server_, network_};
  Promises promises_{world_, server_};
  std::deque<Agent> agents_;
  Users::Fleet fleet_;
  std::vector<Fault> faults_;
  // The tasks whose folders were deleted.
  std::vector<std::string> deleted_;
};

}  // namespace

Verdict Simulate(uint64_t seed, const fs::path& folder, Tally& tally) {
  return Simulation(seed, folder, tally).Run();
}

}  // namespace benchlane::sim
