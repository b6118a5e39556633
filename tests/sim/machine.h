#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "benchlane/v1/agent_service.pb.h"
#include "tests/sim/engine.h"
#include "tests/sim/world.h"

namespace benchlane::sim {

// A task that was started: its folder, its supervisor and its command.
struct Process {
  v1::TaskSpec spec;
  int lines_left = 0;
  bool supervised = true;
  bool running = true;
  bool told_to_stop = false;
  // A child that cannot be killed holds its devices until this second.
  std::optional<int64_t> survivor_until;
  std::optional<v1::Outcome> outcome;
  v1::Sweep sweep;
};

// What outlives an agent: its disk and its processes. It checks the promises about what runs.
class Machine {
 public:
  Machine(World& world, const v1::Machine& description)
      : world_(world), engine_(world, description) {}

  // Puts the task's files in place. False if the prepared workspace that it needs is not there.
  bool Stage(const std::string& token, const v1::TaskSpec& spec);
  void Spawn(const std::string& token, const v1::TaskSpec& spec);
  // Lets one command print or end.
  void Step();
  // Kills what a dead supervisor left.
  void Bury(const std::string& token);
  void MarkStageDone(const v1::TaskSpec& spec);
  void Reboot();

  struct Workspace {
    // The stages that have really run, and those that the agent has on record.
    int built = 0;
    int marked = 0;
    // The digest of the image that its first stage ran in.
    std::string image;
  };
  int boots = 1;
  std::map<std::string, Process> processes;     // By token.
  std::map<std::string, Workspace> workspaces;  // By key.
  std::set<std::string> lanes;

 private:
  void RequireSoleUse(const std::string& token, const v1::TaskSpec& spec);
  void AnswerRollCall(const std::string& token, const v1::TaskSpec& spec);
  // Lets a supervised command go on. True if it has nothing left to do, and has yet to end.
  bool Work(const std::string& token, Process& process);
  void End(const std::string& token, Process& process, v1::Outcome::Ending ending, int exit_code);

  World& world_;
  Engine engine_;
  // The seats that have started, by the id of their duet.
  std::map<std::string, std::set<int>> roll_calls_;
};

}  // namespace benchlane::sim
