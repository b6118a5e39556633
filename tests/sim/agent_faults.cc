#include <algorithm>

#include "tests/sim/agent.h"

namespace benchlane::sim {

void Agent::BreakStream() {
  if (!memory_ || !memory_->stream) return;
  std::exchange(memory_->stream, nullptr)->agent_closed = true;
  memory_->wanted.reset();
}

void Agent::Kill() {
  BreakStream();
  memory_.reset();
  ++deaths_;
}

void Agent::Reboot() {
  Kill();
  machine_.Reboot();
}

bool Agent::KillSupervisor() {
  return !machine_.processes.empty() &&
         std::exchange(world_.Pick(machine_.processes).second.supervised, false);
}

bool Agent::EvictWorkspace() {
  if (!memory_ || !memory_->wanted || machine_.workspaces.empty()) return false;
  const std::string key = world_.Pick(machine_.workspaces).first;
  if (std::ranges::count(memory_->wanted->workspaces(), key) != 0) return false;
  for (const auto& [token, task] : memory_->tasks) {
    if (task.spec.workspace() == key) return false;
  }
  machine_.workspaces.erase(key);
  return true;
}

void Agent::MaybeLoseWorkspace(const std::string& key) {
  for (const auto& [token, task] : memory_->tasks) {
    if (task.spec.workspace() == key && task.state.phase != agent::Phase::kEnded) return;
  }
  if (machine_.workspaces.contains(key) && world_.Fault("workspace vanished", 8)) {
    machine_.workspaces.erase(key);
  }
}

std::string Agent::LoseTaskFolder() {
  if (machine_.processes.empty()) return "";
  std::string token = world_.Pick(machine_.processes).first;
  const TaskTruth& truth = world_.tasks[token];
  const Process& process = machine_.processes.at(token);
  if (!truth.reported || truth.final_state != 0 || process.survivor_until) return "";
  Kill();
  machine_.processes.erase(token);
  return token;
}

}  // namespace benchlane::sim
