#pragma once

#include <vector>

#include "db/sqlite.h"

namespace benchlane::db {

inline constexpr size_t kPageBytes = size_t{1} << 20;

// Reads rows into messages until they end or reach kPageBytes, so that a page fits in one reply.
template <typename Read>
auto ReadPage(Rows rows, Read read) {
  std::vector<decltype(read(rows))> page;
  for (size_t bytes = 0; bytes < kPageBytes && rows.Next(); bytes += page.back().ByteSizeLong()) {
    page.push_back(read(rows));
  }
  return page;
}

inline std::vector<int64_t> ReadIds(Rows rows) {
  std::vector<int64_t> ids;
  while (rows.Next()) ids.push_back(rows.Int());
  return ids;
}

}  // namespace benchlane::db
