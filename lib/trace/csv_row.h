#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/metrics/csv_row.h"

// The lines of a profiler's tables.
namespace benchlane::trace {

// A header in lower case, and without spaces and underscores.
std::string PlainHeader(absl::string_view line);

// The place of the column that has the first of these names, or else the second.
std::optional<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name,
                                 absl::string_view other_name = "");

// A table that has been through pandas may write 50 as "50.0".
std::optional<int64_t> WholeNumber(absl::string_view text);

}  // namespace benchlane::trace
