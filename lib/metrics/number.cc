#include "lib/metrics/number.h"

#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

char CharAt(absl::string_view text, size_t at) { return at < text.size() ? text[at] : '\0'; }

bool DigitAt(absl::string_view text, size_t at) { return absl::ascii_isdigit(CharAt(text, at)); }

size_t SkipDigits(absl::string_view text, size_t at) {
  while (DigitAt(text, at)) ++at;
  return at;
}

Number ReadNonFinite(absl::string_view text, size_t start) {
  size_t end = start;
  while (absl::ascii_isalnum(CharAt(text, end)) || CharAt(text, end) == '_') ++end;
  const absl::string_view word = text.substr(start, end - start);
  if (absl::EqualsIgnoreCase(word, "nan")) {
    return {Number::Kind::kValue, std::numeric_limits<double>::quiet_NaN(), end};
  }
  if (absl::EqualsIgnoreCase(word, "inf") || absl::EqualsIgnoreCase(word, "infinity")) {
    const double infinity = std::numeric_limits<double>::infinity();
    return {Number::Kind::kValue, text[0] == '-' ? -infinity : infinity, end};
  }
  return {};
}

// The end of the whole part that starts at `start`, past thousands separators that are certain.
size_t WholePartEnd(absl::string_view text, size_t start) {
  const size_t first_end = SkipDigits(text, start);
  if (first_end == start || first_end - start > 3 || text[start] == '0') return first_end;
  size_t end = first_end;
  int groups = 0;
  for (; CharAt(text, end) == ',' && SkipDigits(text, end + 1) == end + 4; end += 4) ++groups;
  const bool has_fraction = CharAt(text, end) == '.' && DigitAt(text, end + 1);
  return groups > 1 || has_fraction ? end : first_end;
}

// Whether a comma and a digit after `digits` could be more of the same number. After `1.5` they
// begin a list's next item; after `12` or `1.234` they may be a decimal comma.
bool CommaMayContinue(absl::string_view digits) {
  static const LazyRE2 kWhole = {R"([\d,]+|[1-9]\d{0,2}\.\d{3})"};
  return RE2::FullMatch({digits.data(), digits.size()}, *kWhole);
}

bool StartsWithAddress(absl::string_view text) {
  static const LazyRE2 kAddress = {R"(^\d{1,3}(\.\d{1,3}){3}\b)"};
  return RE2::PartialMatch({text.data(), text.size()}, *kAddress);
}

}  // namespace

Number ReadNumber(absl::string_view text) {
  const size_t start = CharAt(text, 0) == '-' || CharAt(text, 0) == '+' ? 1 : 0;
  size_t end = WholePartEnd(text, start);
  if (CharAt(text, end) == '.' && DigitAt(text, end + 1)) end = SkipDigits(text, end + 1);
  if (end == start) return ReadNonFinite(text, start);

  // NumPy writes `1.e-05`.
  const size_t mark = CharAt(text, end) == '.' ? end + 1 : end;
  if (absl::ascii_tolower(CharAt(text, mark)) == 'e') {
    const char sign = CharAt(text, mark + 1);
    const size_t exponent = mark + (sign == '-' || sign == '+' ? 2 : 1);
    if (DigitAt(text, exponent)) end = SkipDigits(text, exponent);
  }

  size_t unit_end = end;
  while (absl::ascii_isalpha(CharAt(text, unit_end))) ++unit_end;
  Number number{Number::Kind::kAmbiguous, 0, end, text.substr(end, unit_end - end)};

  if (DigitAt(text, end + 1)) {
    const char joint = text[end];
    if (joint == '.' && StartsWithAddress(text)) return {};
    if (absl::StrContains(".:_'-", joint)) return number;
    if (joint == ',' && CommaMayContinue(text.substr(start, end - start))) return number;
  }
  if (DigitAt(text, unit_end)) return number;
  if (absl::EqualsIgnoreCase(number.unit, "k") || absl::EqualsIgnoreCase(number.unit, "e")) {
    return number;
  }
  if (text.substr(start, end - start) == "0" && CharAt(text, end) == 'x' &&
      absl::ascii_isxdigit(CharAt(text, end + 1))) {
    return number;
  }

  const absl::string_view spelled = text.substr(0, end);
  const bool read = absl::StrContains(spelled, ',')
                        ? absl::SimpleAtod(absl::StrReplaceAll(spelled, {{",", ""}}), &number.value)
                        : absl::SimpleAtod(spelled, &number.value);
  if (read) number.kind = Number::Kind::kValue;
  return number;
}

}  // namespace benchlane::metrics
