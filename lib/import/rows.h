#pragma once

#include "lib/import/sheet.h"

namespace benchlane::importing {

// The rows of CSV text that are not empty or comments, less the empty cells at their ends. Sets the
// sheet's separator, and takes its name for messages.
absl::StatusOr<std::vector<Row>> SplitIntoRows(absl::string_view text, Sheet& sheet);

}  // namespace benchlane::importing
