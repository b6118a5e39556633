#pragma once

#include <cstddef>

#include "absl/strings/string_view.h"

namespace benchlane::metrics {

// What a text begins with.
struct Number {
  enum class Kind {
    // A word, an IP address or nothing.
    kNone,
    kValue,
    // Digits whose value would be a guess: `1,234`, `12,5`, `0:00:52`, `1m30s`, `1.2k`, `0x1f`.
    kAmbiguous,
  };
  Kind kind = Kind::kNone;
  double value = 0;
  // The bytes that spell the value.
  size_t length = 0;
  // The letters that touch the value, as in `12ms`.
  absl::string_view unit;
};

// Reads a decimal number with its sign and exponent, `nan`, `inf` or `infinity`. Commas are taken
// for thousands separators only where they can be nothing else: `1,234.5` and `1,234,567`.
Number ReadNumber(absl::string_view text);

}  // namespace benchlane::metrics
