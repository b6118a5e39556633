#pragma once

#include <string>
#include <vector>

#include "agent/devices/discover.h"
#include "agent/monitor/options.h"
#include "agent/tasks/allocation.h"
#include "agent/tasks/workspaces.h"

namespace benchlane::agent {

struct AgentOptions {
  fs::path access;
  fs::path state;
  // Empty: the host's name.
  std::string name;
  // Where other nodes reach it. Empty: its end of the link to the server.
  std::string address;
  // Each is "name=value".
  std::vector<std::string> labels;
  // Empty: commands run as the agent's own user.
  std::string user;
  // As FindEngines takes it.
  std::string containers = "auto";
  DiscoveryOptions discovery;
  MonitorOptions monitor;
  // Runs are held to the CPUs near their devices.
  bool pin = true;
  Retention retention;
  AllocationOptions allocation;
  // Ends the agent after this long with no server and no run.
  absl::Duration orphan_exit = absl::InfiniteDuration();
};

// Runs the agent, and ends the process when it is told to stop or is refused. It has no clean-up:
// stopping is the same as being killed, and runs go on under their supervisors. In an allocation it
// first ends them and tells the server. Returns only if it cannot start.
absl::Status RunAgent(const AgentOptions& options);

}  // namespace benchlane::agent
