#include "server/schedules/cron.h"

#include <array>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::server {
namespace {

struct CronField {
  const char* noun;
  int first;
  int last;
  // Three letters each, from `first`.
  absl::string_view names;
};

constexpr auto kCronFields = std::to_array<CronField>({
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day", 1, 31},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"weekday", 0, 7, "sunmontuewedthufrisat"},
});

// The 29th of February on a given weekday is the rarest date.
constexpr int kMostDaysAhead = 41 * 366;

absl::StatusOr<int> ReadCronValue(const std::string& text, const CronField& field) {
  for (size_t at = 0; at < field.names.size(); at += 3) {
    if (field.names.substr(at, 3) == text) return field.first + static_cast<int>(at / 3);
  }
  int value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= field.first && value <= field.last) return value;
  return Invalid("the ", field.noun, " is ", Quoted(text), "; give ", field.first, " to ",
                 field.last);
}

absl::StatusOr<std::bitset<60>> ReadCronField(const std::string& text, const CronField& field) {
  static const LazyRE2 kTerm = {R"((?:\*|(\w+)(?:-(\w+))?)(?:/([1-9]\d?))?)"};
  std::bitset<60> values;
  for (const absl::string_view term : absl::StrSplit(text, ',')) {
    std::string from, to, every;
    if (!RE2::FullMatch({term.data(), term.size()}, *kTerm, &from, &to, &every)) {
      return Invalid("the ", field.noun, " is ", Quoted(text),
                     "; write it like *, 5, 1-5, 1,3 or */15");
    }
    int first = field.first;
    int last = field.last;
    if (!from.empty()) {
      ASSIGN_OR_RETURN(first, ReadCronValue(from, field));
      if (every.empty()) last = first;
    }
    if (!to.empty()) {
      ASSIGN_OR_RETURN(last, ReadCronValue(to == "sun" && first > 0 ? "7" : to, field));
    }
    if (first > last) return Invalid("the ", field.noun, "s ", Quoted(term), " run backwards");
    const int step = every.empty() ? 1 : std::stoi(every);
    if (step > field.last - field.first + 1) {
      return Invalid("a step of ", step, " is longer than the ", field.noun, "s go");
    }
    for (int value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

}  // namespace

absl::StatusOr<Cron> Cron::Parse(const std::string& fields, const std::string& zone) {
  const std::map<std::string, std::string> words = {
      {"@hourly", "0 * * * *"}, {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
      {"@weekly", "0 0 * * 0"}, {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}};
  const std::string typed = absl::AsciiStrToLower(absl::StripAsciiWhitespace(fields));
  const std::string where = "--cron " + Quoted(fields);
  const std::vector<std::string> parts = absl::StrSplit(
      words.contains(typed) ? words.at(typed) : typed, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (parts.size() != kCronFields.size() || fields.size() > 1000) {
    return Invalid(
        where, R"( is not five fields: minute, hour, day, month and weekday, as in "0 2 * * *")");
  }
  Cron cron;
  const std::array targets = {&cron.minutes_, &cron.hours_, &cron.days_, &cron.months_,
                              &cron.weekdays_};
  for (size_t i = 0; i < parts.size(); ++i) {
    const absl::StatusOr<Field> values = ReadCronField(parts[i], kCronFields[i]);
    if (!values.ok()) return Annotate(values.status(), where);
    *targets[i] = *values;
  }
  if (cron.weekdays_[0]) cron.weekdays_.set(7);
  cron.either_day_ = parts[2][0] != '*' && parts[4][0] != '*';
  // The library would take a path too.
  if (!RE2::FullMatch(zone, R"([A-Za-z][\w+-]*(/[\w+-]+){0,2})") || zone == "localtime" ||
      !absl::LoadTimeZone(zone, &cron.zone_)) {
    return Invalid("the server knows no time zone ", Quoted(zone),
                   "; give --tz a name such as Europe/Berlin, Asia/Shanghai or UTC");
  }
  if (cron.NextAfter(absl::UnixEpoch()) == absl::InfiniteFuture()) {
    return Invalid(where, " names a day that no such month has");
  }
  return cron;
}

bool Cron::IsDueOn(absl::CivilDay day) const {
  const bool on_day = days_[day.day()];
  const bool on_weekday = weekdays_[static_cast<int>(absl::GetWeekday(day)) + 1];
  return months_[day.month()] && (either_day_ ? on_day || on_weekday : on_day && on_weekday);
}

absl::Time Cron::NextAfter(absl::Time time) const {
  const absl::CivilDay today = absl::ToCivilDay(time, zone_);
  for (absl::CivilDay day = today; day < today + kMostDaysAhead; ++day) {
    if (!IsDueOn(day)) continue;
    for (absl::CivilMinute minute = day; minute < day + 1; ++minute) {
      if (!hours_[minute.hour()] || !minutes_[minute.minute()]) continue;
      const absl::Time due = absl::FromCivil(minute, zone_);
      if (due > time) return due;
    }
  }
  return absl::InfiniteFuture();
}

}  // namespace benchlane::server
