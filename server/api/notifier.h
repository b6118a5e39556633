#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "lib/base/work_pool.h"

namespace benchlane::server {

inline constexpr char kJobTopics[] = "job ";
inline std::string JobTopic(int64_t id) { return absl::StrCat(kJobTopics, id); }
inline std::string TaskTopic(int64_t id) { return absl::StrCat("task ", id); }
inline std::string AgentTopic(const std::string& id) { return "agent " + id; }

// Wakes the streams that wait on a job, a task or an agent. Wakers run under its lock: they must be
// quick and must not call back, and none runs after Unsubscribe has returned.
class Notifier {
 public:
  using Wakers = std::multimap<std::string, std::function<void()>>;
  using Subscription = Wakers::iterator;

  Subscription Subscribe(const std::string& topic, std::function<void()> waker);
  void Unsubscribe(Subscription subscription);

  void Notify(const std::string& topic);
  // At once, unless the topic has just been notified so: a burst is then passed on some 20 times a
  // second, and once after its end.
  void NotifyPaced(const std::string& topic);
  // Every topic that starts with `prefix`.
  void NotifyAll(const std::string& prefix = "");

 private:
  // Needs `mutex_`.
  void Wake(const std::string& topic);
  void Pace();

  std::mutex mutex_;  // Guards the next two.
  Wakers wakers_;
  // The topics that must pause, and whether each has news.
  std::map<std::string, bool> paced_;
  WorkPool pacer_{1};
};

}  // namespace benchlane::server
