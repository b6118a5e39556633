#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "benchlane/v1/profile.pb.h"
#include "lib/trace/labels.h"

// From the time of each label to that of each name.
namespace benchlane::trace {

struct LabelTime {
  const Label* label = nullptr;
  // For device work.
  int64_t device = 0;
  int64_t total_ns = 0;
  int64_t count = 0;
};

// Longest first, then by name. Those that were counted together have an empty name.
std::vector<v1::KernelTime> TimesByName(const std::vector<LabelTime>& times);

// Sets the timeline's kernels and its three occupancies.
void SetKernels(const std::vector<LabelTime>& times,
                const std::map<int64_t, DeviceProperties>& devices, v1::Timeline& timeline);

}  // namespace benchlane::trace
