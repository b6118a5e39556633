#include "lib/trace/csv_row.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace benchlane::trace {

std::string PlainHeader(absl::string_view line) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(line), {{" ", ""}, {"_", ""}});
}

std::optional<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name,
                                 absl::string_view other_name) {
  for (const absl::string_view wanted : {name, other_name}) {
    const auto found = std::ranges::find(header, wanted);
    if (found != header.end() && !wanted.empty()) return found - header.begin();
  }
  return std::nullopt;
}

std::optional<int64_t> WholeNumber(absl::string_view text) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(absl::StripSuffix(text, ".0"), &number)) return std::nullopt;
  return number;
}

}  // namespace benchlane::trace
