#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/strings/string_view.h"

namespace benchlane::trace {

// Decimal microseconds, with or without an exponent, to the nearest nanosecond, a tie to the even
// one. No double is used: one cannot hold an epoch time that finely. Nothing for other text, or
// from 2^62 ns.
std::optional<int64_t> ParseMicroseconds(absl::string_view text);

// Adds a length to a sum, which stays at the largest int64 once it gets there.
inline int64_t AddLengths(int64_t sum, int64_t length) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  return length > kLargest - sum ? kLargest : sum + length;
}

}  // namespace benchlane::trace
