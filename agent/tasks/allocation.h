#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "agent/tasks/reconciler.h"
#include "lib/base/process.h"

namespace benchlane::agent {

struct AllocationOptions {
  // The id of the cluster manager's allocation that it lives in. Empty outside one.
  std::string id;
  // How many accelerators that holds.
  std::optional<int> devices;
  absl::Duration time_left = absl::InfiniteDuration();
  absl::Duration idle_exit = absl::InfiniteDuration();
};

// A pure core for an agent that is not there for good: when it leaves, and what it may still
// deliver. Times are on one monotonic clock.
class Allocation {
 public:
  Allocation(const AllocationOptions& options, absl::Duration now);

  // `wanted` is null while the link is down. `evicted`: it was told that its allocation is over.
  void Observe(const v1::SyncResponse* wanted, const HeldTasks& held, bool evicted,
               absl::Duration now);

  void Report(v1::SyncRequest& report) const;

  // A cluster manager signals an allocation's processes one by one, so a command can end by it,
  // even with exit code 0, just before the agent hears. An outcome is therefore held back a moment,
  // and none is delivered once the allocation is over.
  bool Allows(const Action& action) const;

  // It has asked to leave. That is never taken back, since the server's consent may be on its way.
  bool leaving() const { return leaving_; }
  // Its time is up or it was evicted, and its runs must stop.
  bool over() const { return over_since_.has_value(); }
  // Why it ends now; empty if it does not.
  std::string WhyEnd(bool dismissed, const HeldTasks& held) const;

 private:
  const AllocationOptions options_;
  const absl::Duration end_;
  absl::Duration now_;
  absl::Duration idle_since_;
  bool leaving_ = false;
  std::optional<absl::Duration> over_since_;
  std::map<std::string, absl::Duration> ended_at_;  // By token.
};

// Drops the accelerators if the allocation holds none, or holds fewer and no visibility variable
// has said which.
void KeepToAllocation(const AllocationOptions& options, const Environment& inherited,
                      v1::Inventory& inventory);

}  // namespace benchlane::agent
