#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace benchlane::metrics {

// Makes JSON of what Python and printf write, by putting their bare NaN and infinities in quotes.
inline std::string QuoteNonFinite(absl::string_view text) {
  std::string json;
  for (bool in_string = false; !text.empty();) {
    size_t length = in_string && text.front() == '\\' ? 2 : 1;
    if (text.front() == '"') in_string = !in_string;
    if (!in_string && absl::StrContains("NIni-", text.front())) {
      for (const absl::string_view word :
           {"NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"}) {
        if (absl::StartsWith(text, word)) length = word.size();
      }
    }
    const absl::string_view token = text.substr(0, length);
    if (!in_string && length > 1) {
      absl::StrAppend(&json, "\"", token, "\"");
    } else {
      json.append(token.data(), token.size());
    }
    text.remove_prefix(token.size());
  }
  return json;
}

}  // namespace benchlane::metrics
