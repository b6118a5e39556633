#include "lib/import/rows.h"

#include <csv.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/import/limits.h"
#include "re2/re2.h"

namespace benchlane::importing {
namespace {

// Takes a line off `text`, with its LF, CRLF or CR.
absl::string_view TakeLine(absl::string_view& text) {
  size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
  if (text.substr(end, 2) == "\r\n") ++end;
  const absl::string_view line = text.substr(0, end + 1);
  text.remove_prefix(line.size());
  return line;
}

// "#" alone may head a column of row numbers.
bool IsComment(absl::string_view line) {
  return absl::StartsWith(line, "#") && line.find_first_of(",;\t") != 1;
}

// A tab or a semicolon in most lines is the separator, since commas also stand inside numbers.
char ChooseSeparator(absl::string_view text) {
  static const LazyRE2 kLoneDecimal = {R"(\s*[-+]?[\d.]+,\d+(?:[eE][-+]?\d+)?\s*)"};
  int lines = 0, tabs = 0, semicolons = 0, commas = 0, lone_decimals = 0;
  for (bool quoted = false; !text.empty() && lines < 200;) {
    const absl::string_view line = TakeLine(text);
    if (!quoted && (IsComment(line) || absl::StripAsciiWhitespace(line).empty())) continue;
    bool tab = false, semicolon = false, comma = false;
    for (const char c : line) {
      quoted ^= c == '"';
      tab |= c == '\t' && !quoted;
      semicolon |= c == ';' && !quoted;
      comma |= c == ',' && !quoted;
    }
    lines += tab || semicolon || comma;
    tabs += tab;
    semicolons += semicolon;
    commas += comma;
    lone_decimals += RE2::FullMatch({line.data(), line.size()}, *kLoneDecimal);
  }
  if (2 * tabs > lines && tabs >= commas && tabs > semicolons) return '\t';
  // The second is one column of numbers with decimal commas, whose header has no comma.
  if (2 * semicolons > lines || (commas > 0 && lone_decimals == commas)) return ';';
  return ',';
}

struct RowCollector {
  std::vector<Row> rows;
  Row open;
  size_t cells = 0;
  bool inside_row = false;
  bool too_large = false;

  static void TakeCell(void* data, size_t size, void* self) {
    RowCollector& collector = *static_cast<RowCollector*>(self);
    collector.too_large |= collector.open.cells.size() == kMaxColumns || size > kMaxCellBytes;
    if (collector.too_large) return;
    absl::string_view cell(static_cast<const char*>(data), size);
    while (absl::ConsumePrefix(&cell, "\u00a0") || absl::ConsumeSuffix(&cell, "\u00a0")) continue;
    cell = absl::StripAsciiWhitespace(cell);
    // The apostrophe that keeps a spreadsheet from running text as a formula.
    if (cell.size() > 1 && cell[0] == '\'' && absl::StrContains("=+-@", cell[1])) {
      cell.remove_prefix(1);
    }
    collector.open.cells.emplace_back(cell);
    ++collector.cells;
  }

  static void EndRow(int, void* self) {
    RowCollector& collector = *static_cast<RowCollector*>(self);
    std::vector<std::string>& cells = collector.open.cells;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty()) collector.rows.push_back({collector.open.line, std::exchange(cells, {})});
    collector.inside_row = false;
  }
};

}  // namespace

absl::StatusOr<std::vector<Row>> SplitIntoRows(absl::string_view text, Sheet& sheet) {
  int line_number = 0;
  // Excel's way to name the separator.
  if (text.size() > 5 && absl::StartsWith(text, "sep=") && absl::ascii_isspace(text[5])) {
    sheet.separator = TakeLine(text)[4];
    ++line_number;
  } else {
    sheet.separator = ChooseSeparator(text);
  }
  csv_parser parser = {};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  const absl::Cleanup free_parser = [&] { csv_free(&parser); };
  csv_set_delim(&parser, sheet.separator);
  csv_set_blk_size(&parser, kMaxCellBytes);

  RowCollector collector;
  const auto bad_quote = [&] {
    return sheet.Error(collector.open,
                       "a quote is not closed, or stands inside a cell; put such a ",
                       "cell in quotes, and double the quotes in it");
  };
  while (!text.empty()) {
    const absl::string_view line = TakeLine(text);
    ++line_number;
    if (!collector.inside_row) {
      if (IsComment(line) && (collector.rows.empty() || absl::StartsWith(line, "# "))) continue;
      collector.open.line = line_number;
    }
    collector.inside_row = true;
    if (!IsUtf8(line) || absl::StrContains(line, '\0')) {
      return sheet.Error({line_number}, "this is not UTF-8 text; save the sheet as \"CSV UTF-8\"");
    }
    if (csv_parse(&parser, line.data(), line.size(), RowCollector::TakeCell, RowCollector::EndRow,
                  &collector) != line.size()) {
      return bad_quote();
    }
    if (collector.too_large || collector.cells > kMaxCells) break;
  }
  if (csv_fini(&parser, RowCollector::TakeCell, RowCollector::EndRow, &collector) != 0) {
    return bad_quote();
  }
  if (collector.too_large || collector.cells > kMaxCells) {
    return sheet.Error(collector.open, "a sheet may have ", kMaxColumns, " columns and ", kMaxCells,
                       " cells of at most ", FormatBytes(kMaxCellBytes), "; split the file");
  }
  return std::move(collector.rows);
}

}  // namespace benchlane::importing
