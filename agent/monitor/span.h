#pragma once

#include <algorithm>
#include <cstdint>

namespace benchlane::agent {

inline constexpr int64_t kSecondNs = 1'000'000'000;

// A stretch of the monotonic clock, in nanoseconds.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t length() const { return end - begin; }
  bool Holds(int64_t at) const { return at >= begin && at <= end; }
  int64_t Overlap(Span other) const {
    return std::max<int64_t>(0, std::min(end, other.end) - std::max(begin, other.begin));
  }
};

// With no sample for longer than this, a device was not watched.
inline int64_t LongestPause(int64_t period_ns) { return 3 * std::max(period_ns, kSecondNs); }

}  // namespace benchlane::agent
