#include "server/background/errands.h"

namespace benchlane::server {

void Errands::Start(int64_t id, std::function<void(const Abandoned&)> work) {
  const std::lock_guard lock(mutex_);
  const auto flag = std::make_shared<std::atomic<bool>>(false);
  if (stopped_ || !abandoned_.emplace(id, flag).second) return;
  pool_->Post([this, id, flag, work = std::move(work)] {
    if (!*flag) work([flag] { return flag->load(); });
    {
      const std::lock_guard ended(mutex_);
      abandoned_.erase(id);
    }
    done_();
  });
}

bool Errands::IsUnderWay(int64_t id) {
  const std::lock_guard lock(mutex_);
  return abandoned_.contains(id);
}

void Errands::Abandon(int64_t id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = abandoned_.find(id); found != abandoned_.end()) *found->second = true;
}

void Errands::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    for (const auto& [id, flag] : abandoned_) *flag = true;
  }
  pool_.reset();
}

}  // namespace benchlane::server
