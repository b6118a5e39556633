#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace benchlane {

bool IsUtf8(absl::string_view bytes);

// `bytes` with "?" for each byte that is not UTF-8, so that it fits a Protobuf string.
std::string ToUtf8(absl::string_view bytes);

// The columns that the text takes on a terminal.
size_t DisplayWidth(absl::string_view text);

// One line of UTF-8 that cannot drive a terminal: control characters appear as escapes.
std::string Printable(absl::string_view bytes);

// At most `limit` bytes of UTF-8, ending in "..." if some were dropped.
std::string Shorten(absl::string_view bytes, size_t limit);

// Printable, shortened and in double quotes: a user's text inside a message.
std::string Quoted(absl::string_view bytes);

// `; did you mean "x"?` for the closest of `known`, or nothing if none is close.
std::string DidYouMean(absl::string_view word, const std::vector<std::string>& known);

// "1 case", "2 cases".
std::string Count(int64_t count, absl::string_view noun);

// "512 B", "1.5 GiB".
std::string FormatBytes(int64_t bytes);

// Reads "90s", "1.5h", "1h30m", "7d", "2w" or "10 min". A number with no unit is refused, but for
// 0.
absl::StatusOr<absl::Duration> ParseSpan(absl::string_view text);

// "850ms", "12.3s", "4m05s", "2h10m".
std::string FormatSpan(absl::Duration span);

}  // namespace benchlane
