#include "lib/metrics/pattern.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"
#include "lib/metrics/number.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

// Windows hand over in the middle of their overlap, so a literal has context on both sides.
constexpr size_t kHandOverBytes = kLineOverlapBytes / 2;

bool IsWordByte(char byte) { return absl::ascii_isalnum(byte) || byte == '_'; }

absl::string_view FirstWord(absl::string_view text) { return text.substr(0, text.find(' ')); }

template <typename... Parts>
Match FaultMatch(const Parts&... parts) {
  return {.kind = Match::Kind::kFault, .fault = absl::StrCat(parts...)};
}

Match AmbiguousMatch(absl::string_view text) {
  return FaultMatch(Quoted(FirstWord(text)),
                    " is not a plain number; print it like 1234.5, or pick the digits with a regex "
                    "that goes on past its group");
}

Match LongLineMatch(absl::string_view what) {
  return FaultMatch("the line is over ", FormatBytes(kMaxLineBytes), ", ", what,
                    "; print the value on a line of its own");
}

// Drops what may stand between a literal and its number. `loss` also finds `loss: 1` and `loss=1`.
absl::string_view SkipToNumber(absl::string_view text, bool after_word) {
  const auto skip_one_of = [&](absl::string_view bytes) {
    if (!text.empty() && absl::StrContains(bytes, text.front())) text.remove_prefix(1);
  };
  text = absl::StripLeadingAsciiWhitespace(text);
  if (after_word) {
    skip_one_of(":=");
    text = absl::StripLeadingAsciiWhitespace(text);
  }
  skip_one_of("'\"");
  return text;
}

// Whether a group that begins after `before` begins inside a number, as `(\d+) ms` does in `1.5
// ms`. Where the regex itself spells out a separator before the group, it is taken at its word.
bool BeginsInsideNumber(absl::string_view before, absl::string_view group, bool begins_match) {
  static const LazyRE2 kUnfinished = {R"((?:\d[.,]|\d[eE][-+]?|(?:^|[\s:=])[-.])$)"};
  if (before.empty() || !absl::ascii_isdigit(group.front())) return false;
  if (absl::ascii_isdigit(before.back())) return true;
  const absl::string_view tail = before.substr(before.size() - std::min<size_t>(before.size(), 3));
  return begins_match && RE2::PartialMatch({tail.data(), tail.size()}, *kUnfinished);
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(const v1::MetricRule& rule) {
  Pattern pattern;
  pattern.literal_ = rule.after();
  if (!rule.after().empty()) return pattern;
  pattern.regex_ = std::make_shared<RE2>(rule.regex(), RE2::Quiet);
  if (pattern.regex_->NumberOfCapturingGroups() < 1) {
    return Invalid(Quoted(rule.regex()), " is not a regex with a group");
  }
  return pattern;
}

Match Pattern::Find(const Line& line, size_t from) const {
  return is_regex() ? FindGroup(line, from) : FindAfter(line, from);
}

Match Pattern::FindAfter(const Line& line, size_t from) const {
  const absl::string_view text = line.text;
  const size_t stop = text.size() - (line.continues ? kHandOverBytes : 0);
  const bool ends_in_word = IsWordByte(literal_.back());
  Match match;
  for (size_t at = std::max(from, line.continued ? kHandOverBytes : 0); at < stop; ++at) {
    const void* found = memmem(&text[at], text.size() - at, literal_.data(), literal_.size());
    if (found == nullptr) break;
    at = static_cast<const char*>(found) - text.data();
    if (at >= stop) break;
    absl::string_view rest = text.substr(at + literal_.size());
    if (at > 0 && IsWordByte(literal_.front()) && IsWordByte(text[at - 1])) continue;
    if (ends_in_word && !rest.empty() && IsWordByte(rest.front())) continue;

    rest = SkipToNumber(rest, ends_in_word);
    const Number number = ReadNumber(rest);
    // Enough to see that nothing more of the number follows.
    constexpr size_t kLookAhead = 16;
    if (line.continues && number.length + number.unit.size() + kLookAhead > rest.size()) {
      return LongLineMatch("and the limit cuts the value");
    }
    if (number.kind == Number::Kind::kAmbiguous) return AmbiguousMatch(rest);
    if (number.kind == Number::Kind::kValue) {
      const size_t end = text.size() - rest.size() + number.length;
      return {Match::Kind::kValue, number.value, number.unit, end};
    }
    if (match.kind == Match::Kind::kNothing) match = {Match::Kind::kNoNumber, 0, FirstWord(rest)};
  }
  return match;
}

Match Pattern::FindGroup(const Line& line, size_t from) const {
  const absl::string_view text = line.text;
  std::array<re2::StringPiece, 2> spans;
  if (!regex_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, spans.data(),
                     spans.size())) {
    return {};
  }
  // What a regex matches depends on the whole line, so a window cannot tell.
  if (line.continued || line.continues) return LongLineMatch("which is too long for a regex");

  const auto [whole, captured] = spans;
  const absl::string_view group = absl::StripAsciiWhitespace({captured.data(), captured.size()});
  const Number number = ReadNumber(group);
  if (number.kind == Number::Kind::kAmbiguous) return AmbiguousMatch(group);
  // `(\S+)` takes the comma of `loss: 1.5, lr` along.
  if (number.kind == Number::Kind::kNone ||
      group.find_first_not_of(",;.|)]}'\"%", number.length) != absl::string_view::npos) {
    return FaultMatch("the regex's group holds ", Quoted(group),
                      ", which is not a number; make the group match the number alone");
  }

  const absl::string_view before = text.substr(0, group.data() - text.data());
  if (BeginsInsideNumber(before, group, captured.begin() == whole.begin())) {
    return FaultMatch("the regex's group takes only ", Quoted(group), " of ",
                      Quoted(FirstWord(text.substr(before.rfind(' ') + 1))),
                      "; widen the group, or put what precedes it in the regex too");
  }
  // A regex that ends with its group has not said that the number ends there: `([\d.]+)` would
  // take 1.2 from 1.2e-05.
  if (captured.end() == whole.end()) {
    const absl::string_view rest = text.substr(before.size());
    const Number in_line = ReadNumber(rest);
    if (in_line.kind != Number::Kind::kValue || in_line.length != number.length) {
      return FaultMatch("the regex's group takes only ", Quoted(group), " of ",
                        Quoted(FirstWord(rest)),
                        "; widen the group, or put what follows it in the regex too");
    }
  }
  return {Match::Kind::kValue, number.value, {}, static_cast<size_t>(whole.end() - text.data())};
}

}  // namespace benchlane::metrics
