#pragma once

#include <string>
#include <vector>

#include "lib/metrics/formats/paths.h"

namespace benchlane::metrics {

// For a table with a benchmark in each cell after its first `axes` columns: a row for each such
// cell, with `@axes`, `@column`, `@value` and, where the header ends in one, `@unit`. With -1, the
// axes are the leading columns of text and whole numbers. Each of `rows` has a cell for each
// header.
std::vector<Document> CellsAsRows(const std::vector<std::string>& headers,
                                  const std::vector<std::vector<std::string>>& rows, int axes);

}  // namespace benchlane::metrics
