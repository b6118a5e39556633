#include "lib/trace/nanoseconds.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace benchlane::trace {
namespace {

absl::string_view TakeDigits(absl::string_view& text) {
  size_t count = 0;
  while (count < text.size() && absl::ascii_isdigit(text[count])) ++count;
  const absl::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

}  // namespace

std::optional<int64_t> ParseMicroseconds(absl::string_view text) {
  constexpr uint64_t kBound = uint64_t{1} << 62;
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
