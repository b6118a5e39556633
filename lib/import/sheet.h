#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/status.h"

namespace benchlane::importing {

struct Row {
  // Where it starts in the file, from 1.
  int line = 0;
  // Without blanks at their ends.
  std::vector<std::string> cells;
};

// A CSV file's table. Every row has a cell for each header, and is not all empty.
struct Sheet {
  // The file's, for messages.
  std::string name;
  char separator = ',';
  Row header;
  std::vector<Row> rows;

  // The column with that header, in any letter case and with a blank for "_".
  std::optional<size_t> Find(absl::string_view header_text) const;
  // Find, or an error that says what `flag` could have named.
  absl::StatusOr<size_t> Need(absl::string_view header_text, absl::string_view flag) const;

  template <typename... Parts>
  absl::Status Error(const Row& row, const Parts&... parts) const {
    return Invalid(name, ":", row.line, ": ", parts...);
  }
};

// Takes commas, semicolons or tabs, and passes over a byte order mark, titles above the header,
// comments that start with "# ", empty rows and repeats of the header.
absl::StatusOr<Sheet> ReadSheet(std::string name, absl::string_view bytes);

// In lower case, with "_" for each run of blanks.
std::string HeaderKey(absl::string_view header);

}  // namespace benchlane::importing
