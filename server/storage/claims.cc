#include "server/storage/claims.h"

namespace benchlane::server {

std::shared_ptr<void> BlobClaims::Hold() {
  const std::lock_guard lock(mutex_);
  return holds_;
}

void BlobClaims::Claim(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  if (sweeping_) claimed_.insert(hash);
}

void BlobClaims::BeginSweep() {
  std::unique_lock lock(mutex_);
  sweeping_ = true;
  const std::future<void> released = holds_->get_future();
  holds_ = std::make_shared<std::promise<void>>();
  lock.unlock();
  released.wait();
}

void BlobClaims::EndSweep() {
  const std::lock_guard lock(mutex_);
  sweeping_ = false;
  claimed_ = {};
}

bool BlobClaims::IsClaimed(const std::string& hash) {
  const std::lock_guard lock(mutex_);
  return claimed_.contains(hash);
}

bool BlobClaims::UnlessClaimed(const std::string& hash, absl::FunctionRef<void()> remove) {
  const std::lock_guard lock(mutex_);
  if (claimed_.contains(hash)) return false;
  remove();
  return true;
}

}  // namespace benchlane::server
