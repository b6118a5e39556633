// A pure core: from one device's samples to who is on it, and whether it may be handed out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "agent/monitor/options.h"
#include "benchlane/watch/watch.pb.h"

namespace benchlane::agent {

// The task that has a device.
struct Holder {
  std::string folder;
  // It had ended before the sample was asked for, so none of its processes lived.
  bool ended = false;
};

// What a device of this model uses with nothing on it, at the most. Absent where the system shares
// its memory.
std::optional<int64_t> IdleMemoryMb(const v1::Device& device);

// Whether more is in use than that and what the tolerated processes have.
bool IsMemoryTaken(const v1::Device& device, const Tolerance& tolerance,
                   const watch::DeviceSample& sample);

class DeviceOwners {
 public:
  // Sets the owner of each of the sample's processes, and a fault that only its history shows.
  // Returns why the device is not to be handed out, in words that change only with that fact.
  std::string Judge(const v1::Device& device, const std::optional<Holder>& holder,
                    const Tolerance& tolerance, watch::DeviceSample& sample);
  // Whether that reason is a process, and whether it is memory that no visible process holds.
  bool in_use() const { return in_use_; }
  bool memory_taken() const { return memory_taken_; }

 private:
  void JudgeHealth(watch::DeviceSample& sample);
  void JudgeOwners(const std::optional<Holder>& holder, const Tolerance& tolerance,
                   watch::DeviceSample& sample);
  void JudgeUntraced(watch::DeviceSample& sample);

  std::string problem_;
  bool in_use_ = false;
  bool memory_taken_ = false;
  int unanswered_ = 0;
  std::optional<uint64_t> uncorrected_errors_;
  std::optional<int64_t> last_held_ns_;
  // Listed processes that were once traced to a task of ours.
  std::set<int> former_;
  // Listed processes that were never traced, and since when they are known to be no task's.
  std::map<int, int64_t> strangers_;
  // Since when more are listed untraced than could be ours.
  std::optional<int64_t> outnumbered_ns_;
};

}  // namespace benchlane::agent
