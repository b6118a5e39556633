#include "lib/import/dates.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/text.h"
#include "lib/import/numbers.h"

namespace benchlane::importing {
namespace {

constexpr DateOrder kDateOrders[] = {DateOrder::kMonthDayYear, DateOrder::kDayMonthYear,
                                     DateOrder::kYearMonthDay};

int64_t MillisecondsOf(absl::CivilDay day, const DateText& text, const absl::TimeZone& zone) {
  const int64_t ms = absl::ToInt64Milliseconds(text.time.value_or(absl::Hours(12)));
  const absl::Time time =
      absl::FromCivil(absl::CivilSecond(day) + ms / 1000, text.zone.value_or(zone));
  return absl::ToUnixMillis(time) + ms % 1000;
}

// As in 5-Jan-24, which spreadsheets write with the day first.
bool NamesMonthInMiddle(const DateText& text) { return text.fields[1][0] == 'm'; }

// The days of the rows, up to the first that is no date in this order.
std::vector<absl::CivilDay> DaysInOrder(const std::vector<DateText>& texts, DateOrder order,
                                        int year) {
  std::vector<absl::CivilDay> days;
  for (const DateText& text : texts) {
    std::optional<absl::CivilDay> day = DayOf(text, order, year);
    // Rows without years run forwards. A step back of half a year or more is a new year.
    if (text.fields.size() == 2 && !days.empty() && (!day || *day < days.back())) {
      day = DayOf(text, order, ++year);
      if (day && *day - days.back() > 183) day.reset();
    }
    if (!day) break;
    days.push_back(*day);
  }
  return days;
}

absl::StatusOr<DateText> SplitDateOfRow(const Sheet& sheet, const Row& row,
                                        const DateColumns& columns, int year) {
  std::string cell = row.cells[columns.date];
  if (cell.empty()) {
    return sheet.Error(row, "this row has no date under ", Quoted(sheet.header.cells[columns.date]),
                       "; give it one, or remove it");
  }
  if (columns.time && !row.cells[*columns.time].empty()) cell += " " + row.cells[*columns.time];
  const std::optional<DateText> text = SplitDate(cell);
  if (!text) {
    return sheet.Error(row, Quoted(cell), " is not a date; ",
                       LooksLikeNumber(cell)
                           ? "if it is a spreadsheet's count of days, format the column as dates"
                           : "write it as 2026-01-31 or 2026-01-31 14:30, or remove the row");
  }
  if (text->fields.size() == 3 || year != 0) return *text;
  return sheet.Error(row, "the date ", Quoted(cell), " lacks its year, or its day; if the year, ",
                     "give that of the first row with --year");
}

}  // namespace

bool LooksLikeDate(absl::string_view cell) {
  const std::optional<DateText> text = SplitDate(cell);
  return text && text->fields.size() == 3 && !LooksLikeNumber(cell) &&
         std::ranges::any_of(kDateOrders,
                             [&](DateOrder order) { return DayOf(*text, order, 0).has_value(); });
}

absl::StatusOr<DateColumns> FindDateColumns(const Sheet& sheet, const std::string& header) {
  const std::vector<std::string>& first = sheet.rows.at(0).cells;
  std::optional<size_t> date;
  if (!header.empty()) {
    ASSIGN_OR_RETURN(date, sheet.Need(header, "--date-column"));
  }
  for (const char* usual :
       {"finished_at", "date", "datetime", "timestamp", "day", "night", "datum", "日期"}) {
    if (!date) date = sheet.Find(usual);
  }
  for (size_t i = 0; i < first.size(); ++i) {
    if (!date && LooksLikeDate(first[i])) date = i;
  }
  // "time" may as well head a duration.
  const std::optional<size_t> time = sheet.Find("time");
  if (!date && time && first[*time].size() >= 8 && SplitDate(first[*time])) date = time;
  if (!date) {
    return NotFound(sheet.name, ":", sheet.header.line,
                    ": no column holds dates; name it with --date-column");
  }
  const bool apart = time && time != date && absl::StrContains(first[*time], ':') &&
                     !absl::StrContains(first[*date], ':');
  return DateColumns{*date, apart ? time : std::nullopt};
}

absl::StatusOr<std::vector<int64_t>> ReadDates(const Sheet& sheet, const DateColumns& columns,
                                               const DateOptions& options) {
  std::vector<DateText> texts;
  for (const Row& row : sheet.rows) {
    ASSIGN_OR_RETURN(texts.emplace_back(), SplitDateOfRow(sheet, row, columns, options.year));
  }
  const auto cell_of = [&](size_t row) { return Quoted(sheet.rows[row].cells[columns.date]); };
  std::vector<absl::CivilDay> best;
  for (const DateOrder order : kDateOrders) {
    if (options.order != DateOrder::kUnknown && order != options.order) continue;
    if (options.order == DateOrder::kUnknown && order == DateOrder::kYearMonthDay &&
        std::ranges::any_of(texts, NamesMonthInMiddle)) {
      continue;
    }
    std::vector<absl::CivilDay> days = DaysInOrder(texts, order, options.year);
    if (days.size() == texts.size() && best.size() == texts.size() && days != best) {
      const size_t row = std::ranges::mismatch(days, best).in1 - days.begin();
      return sheet.Error(sheet.rows[row], cell_of(row), " may be ",
                         absl::FormatCivilTime(best[row]), " or ", absl::FormatCivilTime(days[row]),
                         "; give --date-order dmy, mdy or ymd");
    }
    if (days.size() > best.size()) best = std::move(days);
  }
  if (const size_t row = best.size(); row < texts.size()) {
    return sheet.Error(sheet.rows[row], cell_of(row),
                       texts[row].fields.size() == 2
                           ? " is no day, or does not follow the row above; dates without years "
                             "must run oldest first"
                           : " is no date since 1970 with day and month in the order of the other "
                             "rows, or of --date-order; correct it");
  }
  std::vector<int64_t> times(texts.size());
  for (size_t i = 0; i < texts.size(); ++i)
    times[i] = MillisecondsOf(best[i], texts[i], options.zone);
  return times;
}

std::optional<int64_t> ReadLoneDate(absl::string_view text, const absl::TimeZone& zone) {
  const std::optional<DateText> date = SplitDate(text);
  if (!date || date->fields.size() != 3) return std::nullopt;
  const std::optional<absl::CivilDay> day = DayOf(*date, DateOrder::kDayMonthYear, 0);
  if (!day || (!NamesMonthInMiddle(*date) && day != DayOf(*date, DateOrder::kYearMonthDay, 0))) {
    return std::nullopt;
  }
  return MillisecondsOf(*day, *date, zone);
}

}  // namespace benchlane::importing
