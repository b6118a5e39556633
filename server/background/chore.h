#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lib/log/log.h"

namespace benchlane::server {

// Work on a thread of its own, done at the start, when it is woken, and when it has asked to be.
class Chore {
 public:
  // Returns how long it can wait. After an error, which is logged, it is soon tried again.
  using Work = std::function<absl::StatusOr<absl::Duration>()>;

  ~Chore() { Stop(); }

  void Start(Work work) {
    thread_ = std::thread([this, work = std::move(work)] {
      absl::Status last;
      for (absl::Duration rest; Rest(rest);) {
        const absl::StatusOr<absl::Duration> done = work();
        if (!done.ok() && done.status() != last) LogWarning(done.status().message());
        last = done.status();
        rest = done.value_or(absl::Seconds(5));
      }
    });
  }

  // Quick, and safe under any lock.
  void Wake() {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    changed_.notify_all();
  }

  // Waits for the work under way.
  void Stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      changed_.notify_all();
    }
    if (thread_.joinable()) thread_.join();
  }

 private:
  // At most a minute, since the wall clock may be set meanwhile.
  bool Rest(absl::Duration span) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, absl::ToChronoMilliseconds(std::min(span, absl::Minutes(1))),
                      [this] { return woken_ || stopping_; });
    woken_ = false;
    return !stopping_;
  }

  std::mutex mutex_;  // Guards the flags.
  std::condition_variable changed_;
  bool woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace benchlane::server
