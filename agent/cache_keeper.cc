#include "agent/cache_keeper.h"

#include <algorithm>
#include <thread>

#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/log/log.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kCachePause = absl::Seconds(2);

void LogRemoval(const Removed& removed, absl::string_view why) {
  if (removed.source_files + removed.workspaces == 0) return;
  LogInfo("removed ", Count(removed.source_files, "source file"), " and ",
          Count(removed.workspaces, "workspace"), why);
}

}  // namespace

void CacheKeeper::Ask(int64_t purges) {
  purges_ = purges;
  std::promise<absl::StatusOr<v1::CacheList>> promise;
  answer_ = promise.get_future();
  std::thread([this, promise = std::move(promise)]() mutable {
    promise.set_value(link_.FindPurged(workspaces_.ListCached()));
    wake_();
  }).detach();
}

void CacheKeeper::Tend(const v1::SyncResponse& wanted, std::set<std::string> held) {
  if (answer_.valid() && answer_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    const absl::StatusOr<v1::CacheList> purged = answer_.get();
    to_purge_ = purged.value_or(v1::CacheList());
    if (!purged.ok()) {
      purges_ = 0;
      next_question_ = Monotonic() + kCachePause;
    }
  }
  if (!answer_.valid() && wanted.purges() != purges_ && Monotonic() >= next_question_) {
    Ask(wanted.purges());
  }
  // One that a lane has taken up since is a new job's.
  auto& keys = *to_purge_.mutable_workspaces();
  for (const std::string& key : wanted.workspaces()) {
    keys.erase(std::remove(keys.begin(), keys.end(), key), keys.end());
    held.insert(key);
  }
  LogRemoval(workspaces_.Purge(to_purge_, held), " of jobs that were pruned or deleted");
  if (Monotonic() < next_eviction_) return;
  LogRemoval(workspaces_.Evict(held, retention_), " to keep its cache in bounds");
  next_eviction_ = Monotonic() + kCachePause;
}

}  // namespace benchlane::agent
