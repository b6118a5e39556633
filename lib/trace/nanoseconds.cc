#include "lib/trace/nanoseconds.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace benchlane::trace {
namespace {

constexpr uint64_t kBound = uint64_t{1} << 62;

absl::string_view TakeDigits(absl::string_view& text) {
  size_t count = 0;
  while (count < text.size() && absl::ascii_isdigit(text[count])) ++count;
  const absl::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

// The usual form, in one pass: up to 16 digits and up to 3 decimals. kBound for any other.
uint64_t PlainNanoseconds(absl::string_view text) {
  uint64_t value = 0;
  size_t point = text.size();
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned digit = text[i] - '0';
    if (digit <= 9) {
      value = 10 * value + digit;
    } else if (text[i] == '.' && point == text.size()) {
      point = i;
    } else {
      return kBound;
    }
  }
  const size_t decimals = point == text.size() ? 0 : text.size() - point - 1;
  constexpr uint64_t kScales[] = {1000, 100, 10, 1};
  return point == 0 || point > 16 || decimals > 3 ? kBound : value * kScales[decimals];
}

}  // namespace

std::optional<int64_t> ParseMicroseconds(absl::string_view text) {
  if (const uint64_t ns = PlainNanoseconds(text); ns < kBound) return ns;
  const bool negative = absl::ConsumePrefix(&text, "-");
  absl::string_view whole = TakeDigits(text);
  const absl::string_view fraction = absl::ConsumePrefix(&text, ".") ? TakeDigits(text) : "";
  if (whole.empty() && fraction.empty()) return std::nullopt;
  int exponent = 0;
  if (!text.empty() &&
      (absl::ascii_tolower(text[0]) != 'e' || !absl::SimpleAtoi(text.substr(1), &exponent) ||
       exponent > 400 || exponent < -400)) {
    return std::nullopt;
  }

  const auto digit = [&](size_t place) -> uint64_t {
    if (place < whole.size()) return whole[place] - '0';
    return place - whole.size() < fraction.size() ? fraction[place - whole.size()] - '0' : 0;
  };
  const int64_t places = static_cast<int64_t>(whole.size()) + 3 + exponent;
  uint64_t ns = 0;
  for (int64_t place = 0; place < places; ++place) {
    if (ns > kBound / 10) return std::nullopt;
    ns = 10 * ns + digit(place);
  }
  if (places >= 0 && digit(places) >= 5) {
    bool tie = digit(places) == 5;
    for (size_t place = places + 1; place < whole.size() + fraction.size(); ++place) {
      tie &= digit(place) == 0;
    }
    if (!tie || ns % 2 == 1) ++ns;
  }
  if (ns >= kBound) return std::nullopt;
  return negative ? -static_cast<int64_t>(ns) : static_cast<int64_t>(ns);
}

}  // namespace benchlane::trace
