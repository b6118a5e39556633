#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "lib/base/process.h"
#include "lib/base/work_pool.h"

namespace benchlane::server {

// Work that waits on another host, each on a thread of its own so that one host cannot hold up the
// rest. There is at most one errand for each id. Safe for many threads.
class Errands {
 public:
  // `done` is called after each errand, once IsUnderWay no longer knows it.
  explicit Errands(std::function<void()> done) : done_(std::move(done)) {}
  ~Errands() { Stop(); }

  // Does nothing if the id has one under way, or after Stop.
  void Start(int64_t id, std::function<void(const Abandoned&)> work);
  bool IsUnderWay(int64_t id);
  // Tells the errand, if there is one, that it may give up.
  void Abandon(int64_t id);
  // Abandons all, and waits for them.
  void Stop();

 private:
  const std::function<void()> done_;
  std::mutex mutex_;  // Guards the two below.
  std::map<int64_t, std::shared_ptr<std::atomic<bool>>> abandoned_;
  bool stopped_ = false;
  std::optional<WorkPool> pool_{std::in_place, 32};
};

}  // namespace benchlane::server
