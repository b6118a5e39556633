#pragma once

#include <cstdint>
#include <optional>

namespace benchlane::agent {

struct MemoryUsage {
  std::optional<int64_t> used;
  std::optional<int64_t> total;
};

}  // namespace benchlane::agent
