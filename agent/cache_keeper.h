#pragma once

#include <functional>
#include <future>
#include <set>
#include <string>

#include "agent/server_link.h"

namespace benchlane::agent {

// Removes what the agent keeps for later jobs: what is past the retention, and what belongs only to
// jobs that the server has pruned or deleted. It asks about those whenever the server's count of
// purges is new to it, so an agent that was away catches up. For the loop's thread.
class CacheKeeper {
 public:
  // `wake` is called when the server has answered.
  CacheKeeper(Workspaces& workspaces, ServerLink& link, Retention retention,
              std::function<void()> wake)
      : workspaces_(workspaces), link_(link), retention_(retention), wake_(std::move(wake)) {}

  // Not while a task is being staged. `held` has the workspaces of the tasks on disk.
  void Tend(const v1::SyncResponse& wanted, std::set<std::string> held);

 private:
  void Ask(int64_t purges);

  Workspaces& workspaces_;
  ServerLink& link_;
  const Retention retention_;
  const std::function<void()> wake_;
  absl::Duration next_eviction_;
  absl::Duration next_question_;
  // The count that the latest question was for.
  int64_t purges_ = 0;
  std::future<absl::StatusOr<v1::CacheList>> answer_;
  v1::CacheList to_purge_;
};

}  // namespace benchlane::agent
