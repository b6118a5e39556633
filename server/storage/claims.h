#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"

namespace benchlane::server {

// Lets a sweep remove blobs while others come to rely on them, and nobody waits for the sweep. It
// plans by the database as it is once all who were about to refer to a blob have done so, and
// spares any that has been claimed since. Safe for many threads.
class BlobClaims {
 public:
  // To be kept from before a blob is known to be there until the database refers to it.
  [[nodiscard]] std::shared_ptr<void> Hold();
  // Before each look at whether it is there.
  void Claim(const std::string& hash);

  // One at a time. It returns when the holds that were taken before it have gone.
  void BeginSweep();
  void EndSweep();
  bool IsClaimed(const std::string& hash);
  // False if it is claimed. Otherwise none can be until `remove` has returned.
  bool UnlessClaimed(const std::string& hash, absl::FunctionRef<void()> remove);

 private:
  std::mutex mutex_;  // Guards all below.
  // Never kept: its future is ready when the last hold on it has gone.
  std::shared_ptr<std::promise<void>> holds_ = std::make_shared<std::promise<void>>();
  bool sweeping_ = false;
  absl::flat_hash_set<std::string> claimed_;
};

}  // namespace benchlane::server
