#include "server/api/notifier.h"

#include <utility>

#include "absl/time/clock.h"

namespace benchlane::server {

Notifier::Subscription Notifier::Subscribe(const std::string& topic, std::function<void()> waker) {
  const std::lock_guard lock(mutex_);
  return wakers_.emplace(topic, std::move(waker));
}

void Notifier::Unsubscribe(Subscription subscription) {
  const std::lock_guard lock(mutex_);
  wakers_.erase(subscription);
}

void Notifier::Wake(const std::string& topic) {
  for (auto [entry, end] = wakers_.equal_range(topic); entry != end; ++entry) entry->second();
}

void Notifier::Notify(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  Wake(topic);
}

void Notifier::NotifyPaced(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  if (!wakers_.contains(topic)) return;
  if (paced_.empty()) pacer_.Post([this] { Pace(); });
  const auto [entry, is_first] = paced_.insert_or_assign(topic, paced_.contains(topic));
  if (is_first) Wake(topic);
}

void Notifier::Pace() {
  while (true) {
    absl::SleepFor(absl::Milliseconds(50));
    const std::lock_guard lock(mutex_);
    std::erase_if(paced_, [](const auto& entry) { return !entry.second; });
    if (paced_.empty()) return;
    for (auto& [topic, has_news] : paced_) {
      has_news = false;
      Wake(topic);
    }
  }
}

void Notifier::NotifyAll(const std::string& prefix) {
  const std::lock_guard lock(mutex_);
  for (auto entry = wakers_.lower_bound(prefix);
       entry != wakers_.end() && entry->first.starts_with(prefix); ++entry) {
    entry->second();
  }
}

}  // namespace benchlane::server
