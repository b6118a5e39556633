#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "benchlane/v1/pool.pb.h"

namespace benchlane::client::slurm {

// What each of a pool's allocations is like, as far as is known before one starts.
struct Shape {
  // Empty without accelerators.
  std::string vendor;
  int accelerators = 0;
  int cpu_slots = 0;
  std::map<std::string, std::string> labels;
  absl::Duration time = absl::InfiniteDuration();
  int max_nodes = 1;

  // The most that a case's timeouts may add up to. The rest is for the agent to start.
  absl::Duration usable_time() const { return time - absl::Minutes(2); }
  // How many devices a node has of the kind that such a case would take.
  int DevicesFor(const v1::Resources& resources) const;
};

// Sets the vendor and the accelerators from sbatch's --gres, such as "gpu:a100:8" or
// "npu:4,nvme:1".
absl::Status ReadGres(const std::string& gres, Shape& shape);

// Why no allocation of this shape could take such a case. Empty if one may.
std::string WhyUnfit(const Shape& shape, const v1::Demand& demand);

// How many allocations it takes to run all these cases at once. Each fits the shape.
int64_t NodesFor(const Shape& shape, const std::vector<v1::Demand>& demands);

}  // namespace benchlane::client::slurm
