#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"

namespace benchlane::server {

inline std::string JobTopic(int64_t id) { return absl::StrCat("job ", id); }
inline std::string TaskTopic(int64_t id) { return absl::StrCat("task ", id); }
inline std::string AgentTopic(const std::string& id) { return "agent " + id; }

// Wakes the streams that wait on a job, a task or an agent. Wakers run under its lock: they must be
// quick and must not call back, and none runs after Unsubscribe has returned.
class Notifier {
 public:
  using Wakers = std::multimap<std::string, std::function<void()>>;
  using Subscription = Wakers::iterator;

  Subscription Subscribe(const std::string& topic, std::function<void()> waker) {
    const std::lock_guard lock(mutex_);
    return wakers_.emplace(topic, std::move(waker));
  }

  void Unsubscribe(Subscription subscription) {
    const std::lock_guard lock(mutex_);
    wakers_.erase(subscription);
  }

  void Notify(const std::string& topic) {
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = wakers_.equal_range(topic); entry != end; ++entry) entry->second();
  }

  void NotifyAll() {
    const std::lock_guard lock(mutex_);
    for (const auto& [topic, waker] : wakers_) waker();
  }

 private:
  std::mutex mutex_;
  Wakers wakers_;
};

}  // namespace benchlane::server
