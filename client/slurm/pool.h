#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/slurm/shape.h"
#include "lib/base/file.h"
#include "lib/rpc/access.h"

namespace benchlane::client::slurm {

// The flags of `benchlane slurm`, which docs/clusters.md explains.
struct PoolOptions {
  std::string partition;
  std::string gres;
  int max_nodes = 1;
  std::optional<absl::Duration> time;
  std::optional<int> cpus;
  std::optional<int> cpu_slots;
  std::vector<std::string> labels;
  absl::Duration idle = absl::Minutes(2);
  absl::Duration poll = absl::Seconds(10);
  std::string name;
  fs::path access;
  fs::path folder;
  fs::path agent;
  std::string scratch;
  std::vector<std::string> sbatch_flags;
  std::vector<std::string> agent_flags;
};

// The allocations that one `benchlane slurm` answers for.
struct Pool {
  std::string name;
  // The name and a random part that its folder keeps, so that a restart finds the same allocations
  // and nobody else's.
  std::string id;
  Shape shape;
  fs::path folder;
  Fd lock;
  // Of the agent role.
  rpc::Access access;
  // All of sbatch's arguments.
  std::vector<std::string> submission;

  std::string job_name() const { return "benchlane-" + id; }
  fs::path LogOf(const std::string& allocation) const {
    return folder / "logs" / (allocation + ".log");
  }
};

// Checks the flags against Slurm and the server, and fills the pool's folder.
absl::StatusOr<Pool> OpenPool(const PoolOptions& options);

}  // namespace benchlane::client::slurm
