#include "lib/import/date_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace benchlane::importing {
namespace {

constexpr auto kMonthNames =
    std::to_array({"january", "february", "march", "april", "may", "june", "july", "august",
                   "september", "october", "november", "december"});

// 0 for what is no number.
int IntOf(absl::string_view digits) {
  int value = 0;
  return absl::SimpleAtoi(absl::StripPrefix(digits, "m"), &value) ? value : 0;
}

// Takes the time of day, and its zone, out of `text`. False if it is there and is no time.
bool TakeTimeOfDay(std::string& text, DateText& date) {
  static const LazyRE2 kTime = {
      R"((?:^|[t_ ])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(am|pm)? ?)"
      R"((z|utc|gmt)? ?(?:([-+]\d\d):?(\d\d)?)?(?: |$))"};
  std::string hours, minutes, seconds, fraction, half, utc, zone_hours, zone_minutes;
  if (!RE2::PartialMatch(text, *kTime, &hours, &minutes, &seconds, &fraction, &half, &utc,
                         &zone_hours, &zone_minutes)) {
    return true;
  }
  RE2::Replace(&text, *kTime, " ");
  int hour = IntOf(hours);
  if (hour > (half.empty() ? 23 : 12) || IntOf(minutes) > 59 || IntOf(seconds) > 60) return false;
  if (!half.empty()) hour = hour % 12 + (half == "pm" ? 12 : 0);
  date.time = absl::Hours(hour) + absl::Minutes(IntOf(minutes)) + absl::Seconds(IntOf(seconds)) +
              absl::Milliseconds(IntOf((fraction + "000").substr(0, 3)));
  if (utc.empty() && zone_hours.empty()) return true;
  const int offset = std::abs(IntOf(zone_hours)) * 3600 + IntOf(zone_minutes) * 60;
  date.zone = absl::FixedTimeZone(absl::StartsWith(zone_hours, "-") ? -offset : offset);
  return offset <= 14 * 3600;
}

// Spells out the dates that are written as one run of digits.
std::string SeparateDigits(std::string text) {
  static const LazyRE2 kUnixTime = {R"((\d{10})(?:(\d{3})|\.(\d+))?)"};
  static const LazyRE2 kDayAndTime = {
      R"(^((?:19|20)\d\d)(\d\d)(\d\d)[-t_ ]?(\d\d)(\d\d)(\d\d)?(z?)$)"};
  static const LazyRE2 kDay = {R"(^((?:19|20)\d\d)(\d\d)(\d\d)( |$))"};
  static const LazyRE2 kDayWithoutYear = {R"(^(\d\d?)(\d\d)$)"};
  int64_t seconds = 0;
  std::string milliseconds, fraction;
  // 20 and eight more digits would be after 2033, and is rather a date with its hour.
  if (RE2::FullMatch(text, *kUnixTime, &seconds, &milliseconds, &fraction) && text[0] == '1') {
    return absl::StrCat(
        absl::FormatTime("%Y-%m-%d %H:%M:%S.", absl::FromUnixSeconds(seconds), absl::UTCTimeZone()),
        (milliseconds + fraction + "0").substr(0, 3), "z");
  }
  if (RE2::Replace(&text, *kDayAndTime, R"(\1-\2-\3 \4:\5:\6\7)")) {
    return absl::StrReplaceAll(absl::StripSuffix(text, ":"), {{":z", "z"}});
  }
  RE2::Replace(&text, *kDay, R"(\1-\2-\3 )");
  RE2::Replace(&text, *kDayWithoutYear, R"(\1/\2)");
  return text;
}

// Empty if the word is no part of a date.
std::string DateFieldOf(const std::string& word) {
  static const LazyRE2 kNumber = {R"((\d{1,2}|\d{4})(?:st|nd|rd|th)?)"};
  if (std::string digits; RE2::FullMatch(word, *kNumber, &digits)) return digits;
  for (size_t i = 0; i < kMonthNames.size() && word.size() >= 3; ++i) {
    if (absl::StartsWith(kMonthNames[i], word)) return absl::StrCat("m", i + 1);
  }
  return "";
}

}  // namespace

std::optional<DateText> SplitDate(absl::string_view cell) {
  static const LazyRE2 kWeekday = {R"(^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )"};
  if (cell.size() > 64) return std::nullopt;
  std::string text = SeparateDigits(absl::StrReplaceAll(
      absl::AsciiStrToLower(cell),
      {{"年", "-"}, {"月", "-"}, {"日", " "}, {"\u00a0", " "}, {"\u202f", " "}}));
  RE2::Replace(&text, *kWeekday, "");
  DateText date;
  if (!TakeTimeOfDay(text, date)) return std::nullopt;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" ,./-"), absl::SkipEmpty())) {
    if (date.fields.emplace_back(DateFieldOf(std::string(word))).empty()) return std::nullopt;
  }
  const auto months =
      std::ranges::count(date.fields, 'm', [](const std::string& f) { return f[0]; });
  if (date.fields.size() < 2 || date.fields.size() > 3 || months > 1) return std::nullopt;
  return date;
}

std::optional<absl::CivilDay> DayOf(const DateText& text, DateOrder order, int year) {
  std::vector<std::string> fields = text.fields;
  const bool has_year = fields.size() == 3;
  if (fields[0].size() == 4) {
    order = DateOrder::kYearMonthDay;
  } else if (fields[0][0] == 'm') {
    order = DateOrder::kMonthDayYear;
  } else if (fields[1][0] == 'm' &&
             (order != DateOrder::kYearMonthDay || !has_year || fields[2].size() == 4)) {
    order = DateOrder::kDayMonthYear;
  }
  if (!has_year) {
    fields.insert(order == DateOrder::kYearMonthDay ? fields.begin() : fields.end(),
                  absl::StrCat(year));
  }
  if (order == DateOrder::kDayMonthYear) std::ranges::reverse(fields);
  if (order == DateOrder::kMonthDayYear)
    std::rotate(fields.begin(), fields.begin() + 2, fields.end());
  if (fields[0].size() == 1 || fields[0][0] == 'm' || fields[2][0] == 'm') return std::nullopt;

  year = IntOf(fields[0]);
  if (fields[0].size() == 2) year += year < 70 ? 2000 : 1900;
  const absl::CivilDay day(year, IntOf(fields[1]), IntOf(fields[2]));
  const bool exists = day.month() == IntOf(fields[1]) && day.day() == IntOf(fields[2]);
  return exists && year >= 1970 ? std::optional(day) : std::nullopt;
}

}  // namespace benchlane::importing
