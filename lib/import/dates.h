#pragma once

#include <optional>
#include <vector>

#include "lib/import/date_text.h"
#include "lib/import/sheet.h"

namespace benchlane::importing {

struct DateOptions {
  DateOrder order = DateOrder::kUnknown;
  // Of the first row, where dates have none. Later rows go on into the next years.
  int year = 0;
  // Of times that name none. A date with no time stands for noon.
  absl::TimeZone zone = absl::UTCTimeZone();
};

// Whether it is a date with a year, and could not as well be a plain number.
bool LooksLikeDate(absl::string_view cell);

// Which columns say when a row was measured.
struct DateColumns {
  size_t date = 0;
  // The time of day, where it stands apart.
  std::optional<size_t> time;
};

// The one that `header` names, else one with a usual header, else the first that holds dates.
absl::StatusOr<DateColumns> FindDateColumns(const Sheet& sheet, const std::string& header);

// Milliseconds since 1970, for each row. Day and month are told apart by `options.order`, or else
// by the dates that only one order allows; if two orders remain and differ, that is an error.
absl::StatusOr<std::vector<int64_t>> ReadDates(const Sheet& sheet, const DateColumns& columns,
                                               const DateOptions& options);

// One date, as a flag gives it. It must have a year, and show its order.
std::optional<int64_t> ReadLoneDate(absl::string_view text, const absl::TimeZone& zone);

}  // namespace benchlane::importing
