#include "lib/import/sheet.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/import/dates.h"
#include "lib/import/limits.h"
#include "lib/import/numbers.h"
#include "lib/import/rows.h"

namespace benchlane::importing {
namespace {

constexpr size_t kMostTitleRows = 20;

bool IsDataCell(const std::string& cell) { return LooksLikeNumber(cell) || LooksLikeDate(cell); }

size_t FilledCells(const Row& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }

// Such a row is the header, even if a row of units follows it.
bool NamesADate(const Row& row) {
  return std::ranges::any_of(row.cells,
                             [](const std::string& cell) { return HeaderKey(cell) == "date"; });
}

// The fullest row of words above the data. Numbers may head columns, as batch sizes do, so failing
// that it is the first full row that starts with a word.
std::optional<size_t> FindHeaderRow(const std::vector<Row>& rows) {
  const size_t end = std::min(rows.size(), kMostTitleRows + 2);
  std::optional<size_t> words;
  size_t most = 0;
  for (size_t i = 0; i < end; ++i) {
    const size_t filled = FilledCells(rows[i]);
    const size_t headers = words ? FilledCells(rows[*words]) : 0;
    most = std::max(most, filled);
    if (std::ranges::none_of(rows[i].cells, IsDataCell)) {
      if (filled > headers || (filled == headers && *words == i - 1 &&
                               !IsNoValue(rows[i].cells[0]) && !NamesADate(rows[*words]))) {
        words = i;
      }
    } else if (headers > 1 && rows[*words].cells.size() + 1 >= rows[i].cells.size() && filled > 2) {
      return words;
    }
  }
  if (words && 2 * FilledCells(rows[*words]) > most) return words;
  for (size_t i = 0; i < end && !IsDataCell(rows[i].cells[0]); ++i) {
    if (FilledCells(rows[i]) < most) continue;
    return std::ranges::any_of(rows[i].cells, LooksLikeDate) ? words : i;
  }
  return words;
}

absl::Status CheckHeadersDiffer(const Sheet& sheet) {
  std::set<std::string> keys;
  for (const std::string& header : sheet.header.cells) {
    if (header.empty() || keys.insert(HeaderKey(header)).second) continue;
    return sheet.Error(sheet.header, "two columns are headed ", Quoted(header), "; rename one");
  }
  return absl::OkStatus();
}

}  // namespace

std::string HeaderKey(absl::string_view header) {
  return absl::StrJoin(
      absl::StrSplit(absl::AsciiStrToLower(header), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()),
      "_");
}

std::optional<size_t> Sheet::Find(absl::string_view header_text) const {
  const auto found = std::ranges::find(header.cells, HeaderKey(header_text), HeaderKey);
  return found == header.cells.end() ? std::nullopt : std::optional(found - header.cells.begin());
}

absl::StatusOr<size_t> Sheet::Need(absl::string_view header_text, absl::string_view flag) const {
  if (const std::optional<size_t> column = Find(header_text)) return *column;
  const std::string hint = DidYouMean(header_text, header.cells);
  return Error(
      header, flag, " names ", Quoted(header_text), ", and no column is headed so",
      hint.empty() ? "; there are " + Shorten(absl::StrJoin(header.cells, ", "), 300) : hint);
}

absl::StatusOr<Sheet> ReadSheet(std::string name, absl::string_view bytes) {
  Sheet sheet{std::move(name)};
  if (absl::StartsWith(bytes, "PK\3\4") || absl::StartsWith(bytes, "\xd0\xcf\x11\xe0")) {
    return Invalid(sheet.name, " is a workbook or an archive; save its sheet as \"CSV UTF-8\"");
  }
  absl::ConsumePrefix(&bytes, "\xef\xbb\xbf");
  ASSIGN_OR_RETURN(std::vector<Row> rows, SplitIntoRows(bytes, sheet));
  if (rows.empty()) return Invalid(sheet.name, " is empty");
  const std::optional<size_t> header = FindHeaderRow(rows);
  if (!header)
    return sheet.Error(rows[0], "the table has no header; add a row that names its columns");
  sheet.header = std::move(rows[*header]);
  RETURN_IF_ERROR(CheckHeadersDiffer(sheet));

  const size_t width = sheet.header.cells.size();
  if (width * rows.size() > kMaxCells) {
    return Invalid(sheet.name, " has more than ", kMaxCells, " cells; split the file");
  }
  for (size_t i = *header + 1; i < rows.size(); ++i) {
    Row& row = rows[i];
    if (row.cells == sheet.header.cells) continue;
    if (row.cells.size() > width) {
      return sheet.Error(row, "this row has ", row.cells.size(), " cells, and the header in line ",
                         sheet.header.line, " has ", width, "; name every column, and put a cell ",
                         "that holds ", Quoted(std::string(1, sheet.separator)), " in quotes");
    }
    row.cells.resize(width);
    sheet.rows.push_back(std::move(row));
  }
  if (sheet.rows.empty()) return sheet.Error(sheet.header, "no row follows the header");
  return sheet;
}

}  // namespace benchlane::importing
