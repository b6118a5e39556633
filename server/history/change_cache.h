#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "db/history.h"

namespace benchlane::server {

// The changes that were last found in each series, so that listing them again reads only the series
// that have moved on since. Safe for many threads.
class ChangeCache {
 public:
  using Changes = std::shared_ptr<const std::vector<v1::Change>>;

  // All that a series' changes depend on.
  struct Stamp {
    db::SeriesVersion version;
    bool with_dirty = false;
    double least_share = 0;

    bool operator==(const Stamp&) const = default;
  };

  // Null unless they were kept under this stamp.
  Changes Find(int64_t series_id, const Stamp& stamp) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(series_id);
    return entry != entries_.end() && entry->second.first == stamp ? entry->second.second : nullptr;
  }

  void Keep(int64_t series_id, const Stamp& stamp, Changes changes) {
    const std::lock_guard lock(mutex_);
    entries_[series_id] = {stamp, std::move(changes)};
  }

 private:
  std::mutex mutex_;
  std::map<int64_t, std::pair<Stamp, Changes>> entries_;
};

}  // namespace benchlane::server
