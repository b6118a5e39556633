#pragma once

#include <optional>

#include "absl/time/time.h"
#include "lib/base/file.h"
#include "lib/import/batch.h"

namespace benchlane::importing {

bool IsSpeedFileName(const fs::path& path);

// The date in the innermost part of the path that holds one, as 2026-01-31 or 20260131 do.
std::optional<int64_t> DateInPath(const fs::path& path, const absl::TimeZone& zone);

// Adds the `ips` and `loss` of the JSON that Paddle's analysis.py writes, with the parameters that
// `benchlane tipc` gives them, under the repository's name. False if the run had failed.
absl::StatusOr<bool> AddSpeedFile(const fs::path& path, absl::string_view bytes, int64_t time_ms,
                                  Batch& batch);

}  // namespace benchlane::importing
