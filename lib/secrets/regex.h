#pragma once

#include "absl/strings/string_view.h"
#include "re2/re2.h"

namespace benchlane::secrets {

inline bool Matches(absl::string_view text, const LazyRE2& regex) {
  return RE2::FullMatch(re2::StringPiece(text.data(), text.size()), *regex);
}

inline bool Mentions(absl::string_view text, const LazyRE2& regex) {
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), *regex);
}

}  // namespace benchlane::secrets
