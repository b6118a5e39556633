#include "lib/import/column.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "lib/base/text.h"

namespace benchlane::importing {
namespace {

absl::Status KeepRowsWhere(const google::protobuf::RepeatedPtrField<v1::Param>& where,
                           Sheet& sheet) {
  std::map<size_t, std::set<std::string>> allowed;
  for (const v1::Param& condition : where) {
    ASSIGN_OR_RETURN(const size_t column, sheet.Need(condition.name(), "--where"));
    allowed[column].insert(condition.value());
  }
  std::erase_if(sheet.rows, [&](const Row& row) {
    return std::ranges::any_of(
        allowed, [&](const auto& entry) { return !entry.second.contains(row.cells[entry.first]); });
  });
  return sheet.rows.empty() ? Invalid(sheet.name, ": no row matches --where") : absl::OkStatus();
}

// In a long sheet, also drops the rows of other metrics.
absl::StatusOr<ValueColumn> ChooseColumn(const std::string& metric, Sheet& sheet) {
  if (const std::optional<size_t> column = sheet.Find(metric)) {
    return DescribeValueColumn(sheet, *column);
  }
  for (size_t column = 0; column < sheet.header.cells.size(); ++column) {
    ValueColumn value = DescribeValueColumn(sheet, column);
    if (HeaderKey(value.label) == HeaderKey(metric)) return value;
  }
  const std::optional<size_t> names = sheet.Find("metric"), values = sheet.Find("value");
  if (!names || !values) return sheet.Need(metric, "--metric").status();
  std::erase_if(sheet.rows, [&](const Row& row) { return row.cells[*names] != metric; });
  if (sheet.rows.empty()) return Invalid(sheet.name, ": no row has the metric ", Quoted(metric));
  return ValueColumn{*values, metric};
}

// Whether the column has a few values, of which most nights have several and none has one twice.
bool DividesEachNight(const Sheet& sheet, size_t date, size_t key) {
  std::set<absl::string_view> nights, values;
  std::set<std::pair<absl::string_view, absl::string_view>> both;
  for (const Row& row : sheet.rows) {
    nights.insert(row.cells[date]);
    values.insert(row.cells[key]);
    if (!both.emplace(row.cells[date], row.cells[key]).second) return false;
  }
  return nights.size() > 2 && 2 * both.size() >= 3 * nights.size() &&
         2 * both.size() > nights.size() * values.size();
}

// Series that take turns would show as noise, or as changes that never happened. Columns that are
// merely unexplained are suspected only where they differ within one night.
absl::Status CheckIsOneSeries(const Sheet& sheet, const Layout& layout,
                              const std::optional<DateColumns>& dates, size_t values,
                              Column& column) {
  std::vector<size_t> keys = layout.params;
  for (size_t key = 0; dates && key < sheet.header.cells.size(); ++key) {
    if (key != values && key != dates->time && DividesEachNight(sheet, dates->date, key))
      keys.push_back(key);
  }
  for (const Fact fact :
       {Fact::kMetric, Fact::kName, Fact::kVariant, Fact::kDeviceModel, Fact::kDevices}) {
    if (layout.facts.contains(fact)) keys.push_back(layout.facts.at(fact));
  }
  const auto advice = [&](const Row& row, size_t key) {
    return absl::StrCat("; pick one with --where ",
                        Quoted(sheet.header.cells[key] + "=" + row.cells[key]));
  };
  for (const size_t key : keys) {
    for (const Row& row : sheet.rows) {
      if (row.cells[key] == sheet.rows[0].cells[key]) continue;
      return sheet.Error(row, "the rows belong to several series", advice(row, key));
    }
  }
  for (size_t i = 0; dates && i < layout.unexplained.size(); ++i) {
    const size_t key = layout.unexplained[i];
    std::map<absl::string_view, absl::string_view> by_date;
    for (const Row& row : sheet.rows) {
      if (by_date.emplace(row.cells[dates->date], row.cells[key]).first->second == row.cells[key])
        continue;
      column.notes.push_back(absl::StrCat(
          sheet.name, ":", row.line, ": the rows may belong to several series", advice(row, key)));
      return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

// 0 for each row where there are no dates to go by.
absl::StatusOr<std::vector<int64_t>> TimesOfRows(const Sheet& sheet,
                                                 const std::optional<DateColumns>& dates,
                                                 const CsvOptions& options, Column& column) {
  if (dates) {
    absl::StatusOr<std::vector<int64_t>> times = ReadDates(sheet, *dates, options.dates);
    const auto any_cell = [&](auto test) {
      return std::ranges::any_of(sheet.rows,
                                 [&](const Row& row) { return test(row.cells[dates->date]); });
    };
    if (times.ok() || !options.date_column.empty()) return times;
    // A row such as "Total" among dates is no night.
    if (any_cell(LooksLikeDate) &&
        any_cell([](const std::string& cell) { return !SplitDate(cell); }))
      return times;
    column.notes.push_back(absl::StrCat("the rows are taken to be oldest first, since their dates ",
                                        "cannot be read: ", times.status().message()));
  }
  return std::vector<int64_t>(sheet.rows.size());
}

}  // namespace

absl::StatusOr<Column> ReadColumn(Sheet sheet, const CsvOptions& options,
                                  const google::protobuf::RepeatedPtrField<v1::Param>& where) {
  RETURN_IF_ERROR(KeepRowsWhere(where, sheet));
  ASSIGN_OR_RETURN(const ValueColumn values, ChooseColumn(options.metric, sheet));
  const absl::StatusOr<DateColumns> found = FindDateColumns(sheet, options.date_column);
  if (absl::IsInvalidArgument(found.status())) return found.status();
  const std::optional<DateColumns> dates = found.ok() ? std::optional(*found) : std::nullopt;
  ASSIGN_OR_RETURN(const Layout layout, ReadLayout(sheet, dates, {}));

  Column column;
  RETURN_IF_ERROR(CheckIsOneSeries(sheet, layout, dates, values.index, column));
  ASSIGN_OR_RETURN(const std::vector<Numbers> numbers,
                   ReadNumbers(sheet, {values.index}, options.decimal));
  ASSIGN_OR_RETURN(const std::vector<int64_t> times, TimesOfRows(sheet, dates, options, column));
  v1::Series& series = column.series;
  series.set_metric(values.label);
  series.set_unit(values.unit.empty() ? layout.Get(sheet.rows[0], Fact::kUnit) : values.unit);
  const std::string better = absl::AsciiStrToUpper(layout.Get(sheet.rows[0], Fact::kBetter));
  if (v1::Better way{}; v1::Better_Parse("BETTER_" + better, &way)) series.set_better(way);
  for (size_t i = 0; i < sheet.rows.size(); ++i) {
    v1::Point& point = *series.add_points();
    point.set_id(sheet.rows[i].line);
    point.set_value(numbers[0][i].value_or(NAN));
    point.set_finished_at_ms(times[i]);
    point.set_commit(layout.Get(sheet.rows[i], Fact::kCommit));
    bool flag = false;
    point.set_dirty(absl::SimpleAtob(layout.Get(sheet.rows[i], Fact::kDirty), &flag) && flag);
    point.set_disturbed(absl::SimpleAtob(layout.Get(sheet.rows[i], Fact::kDisturbed), &flag) &&
                        flag);
    if (absl::SimpleAtob(layout.Get(sheet.rows[i], Fact::kExcluded), &flag) && flag) {
      point.set_exclusion(kExcludedInFile);
    }
  }
  if (!std::ranges::is_sorted(times)) {
    const auto points = series.mutable_points();
    // Rows of one day in a sheet that runs backwards run backwards too.
    if (times.front() > times.back()) std::reverse(points->pointer_begin(), points->pointer_end());
    std::stable_sort(points->pointer_begin(), points->pointer_end(),
                     [](const v1::Point* a, const v1::Point* b) {
                       return a->finished_at_ms() < b->finished_at_ms();
                     });
    column.notes.push_back(sheet.name + " is not oldest first; `index` counts in order of date");
  }
  return column;
}

}  // namespace benchlane::importing
