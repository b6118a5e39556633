#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace benchlane {

// Runs functions on threads that it starts as they are needed, up to a limit.
class WorkPool {
 public:
  explicit WorkPool(size_t max_threads) : max_threads_(max_threads) {}
  // Waits for all that was posted.
  ~WorkPool();

  void Post(std::function<void()> work);

 private:
  void Serve();

  const size_t max_threads_;
  std::mutex mutex_;  // Guards all below.
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool closing_ = false;
};

}  // namespace benchlane
