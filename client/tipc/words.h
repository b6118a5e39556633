#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/base/shell.h"

namespace benchlane::tipc {

// An argv as a job file writes it: `$$` is a dollar, and `${NAME}` one of the run's variables.
using Words = std::vector<std::string>;

// Splits as a shell does, with quotes and backslashes, and expands nothing. An operator such as `;`
// is refused, since no shell will see it.
absl::StatusOr<Words> SplitWords(absl::string_view text);

// Shell text whose expansion is exactly `words`.
std::string ShellText(const Words& words);

inline void Append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace benchlane::tipc
