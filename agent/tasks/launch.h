#pragma once

#include <set>
#include <string>

#include "agent/tasks/container.h"
#include "agent/tasks/workspaces.h"
#include "lib/base/process.h"

namespace benchlane::agent {

// A task's block of ports: BENCHLANE_PORT, MASTER_PORT, and from its middle those of the vendor.
inline constexpr int kPortsPerTask = 64;

// The first port of a block that is free now and not among `taken`. Blocks lie below the range from
// which Linux picks ports for outgoing connections.
absl::StatusOr<int> FindFreePorts(const std::set<int>& taken);

struct RunPlaces {
  fs::path folder;
  fs::path out;
  fs::path build;
  int first_port = 0;
  // Empty where there is none.
  fs::path rank_table;
};

// The command's environment: `inherited` less benchlane's and launchers' variables, then the job's
// secrets, the run's own variables, its parameters and its `env`.
absl::StatusOr<Environment> MakeEnvironment(const v1::TaskSpec& spec, const RunPlaces& places,
                                            Environment inherited);

// Workspaces::Enter, for a task that is well formed.
absl::StatusOr<fs::path> EnterWorkspace(const v1::TaskSpec& spec, Workspaces& workspaces,
                                        const FetchBlobs& fetch);

// Readies everything for a task, and ends by writing its launch file. Errors are as for
// Workspaces::Enter.
absl::Status StageTask(const std::string& token, const v1::TaskSpec& spec, int first_port,
                       StateFolder& state, Workspaces& workspaces, const FetchBlobs& fetch,
                       const ContainerHost& host);

}  // namespace benchlane::agent
