#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>

#include "lib/trace/nsight/database.h"

namespace benchlane::trace {

// Of a `globalPid` or a `globalTid`.
inline int64_t ProcessOf(int64_t global_id) { return (global_id >> 24) & 0xFFFFFF; }

// The part of an Nsight capture that a named NVTX range marks as steps: for each process, all that
// it launched from its first step's start to its last one's end, on whichever thread. A backward
// pass is launched on other threads than the one that has the range.
class StepWindows {
 public:
  // Without a name there are no steps, and all is inside.
  absl::Status Find(ForeignDatabase& db, const std::string& name);

  int count() const { return count_; }
  // Whether some processes marked more steps than others, and lost their last ones.
  bool uneven() const { return uneven_; }

  // Takes a call of CUDA, before any work is asked about. True if it lies inside.
  bool AddCall(int64_t process, int64_t start, int64_t correlation);
  // Of work on a device.
  bool Holds(int64_t process, int64_t correlation) const;

 private:
  struct Bounds {
    int64_t first = std::numeric_limits<int64_t>::max();
    int64_t last = std::numeric_limits<int64_t>::min();

    void Add(int64_t value);
    bool Holds(int64_t value) const { return value >= first && value <= last; }
  };

  int count_ = 0;
  bool uneven_ = false;
  // By process. One that marks no step goes by `all_`.
  std::map<int64_t, Bounds> times_;
  Bounds all_;
  // A process numbers its calls in order, so this also places work whose call was not recorded.
  std::map<int64_t, Bounds> correlations_;
};

}  // namespace benchlane::trace
