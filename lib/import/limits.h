#pragma once

#include <cstddef>
#include <cstdint>

namespace benchlane::importing {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20;
inline constexpr size_t kMaxSpeedFileBytes = size_t{64} << 10;
inline constexpr size_t kMaxColumns = 2000;
inline constexpr size_t kMaxCells = 5'000'000;
inline constexpr size_t kMaxCellBytes = size_t{128} << 10;

// Of one import, which holds the database's one writer until it is done.
inline constexpr int64_t kMaxPoints = 200'000;
inline constexpr int kMaxSeries = 100'000;
inline constexpr int kMaxParams = 100;
// A name, a metric, a unit, a commit and the like.
inline constexpr size_t kMaxLabelBytes = 200;

}  // namespace benchlane::importing
