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

  // Those kept under this stamp, or else what `find` gives, which is kept unless it is null. A
  // second caller for the same series waits for the first, and does not search beside it.
  Changes Get(int64_t series_id, const Stamp& stamp, absl::FunctionRef<Changes()> find) {
    Entry& entry = EntryOf(series_id);
    const std::lock_guard lock(entry.mutex);
    if (entry.changes == nullptr || entry.stamp != stamp) {
      entry.changes = find();
      entry.stamp = stamp;
    }
    return entry.changes;
  }

 private:
  struct Entry {
    std::mutex mutex;  // Guards the other two.
    Stamp stamp;
    Changes changes;
  };

  Entry& EntryOf(int64_t series_id) {
    const std::lock_guard lock(mutex_);
    return entries_[series_id];
  }

  std::mutex mutex_;
  std::map<int64_t, Entry> entries_;
};

}  // namespace benchlane::server
