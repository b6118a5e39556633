#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace benchlane::importing {

enum class DateOrder { kUnknown, kYearMonthDay, kDayMonthYear, kMonthDayYear };

// One cell's date, before it is known which of its numbers is the day.
struct DateText {
  // Two or three, as written. A month's name is among them as "m" and its number.
  std::vector<std::string> fields;
  // Since midnight.
  std::optional<absl::Duration> time;
  std::optional<absl::TimeZone> zone;
};

std::optional<DateText> SplitDate(absl::string_view cell);

// The day that the fields spell in that order, if they spell one. `year` stands in for a missing
// one. Fields that show their own order, by a year in front or a month's name, keep it.
std::optional<absl::CivilDay> DayOf(const DateText& text, DateOrder order, int year);

}  // namespace benchlane::importing
