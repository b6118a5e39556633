// Text that users type, and text that is shown to them.

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/format/listing.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {
namespace {

// Line feeds aside.
bool CanDriveTerminal(const std::string& text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte < 0x20 && byte != '\n') || byte == 0x7f) return true;
    if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0) return true;
  }
  return !IsUtf8(text);
}

// As RFC 4180 reads them, with a line feed after each row.
std::vector<std::vector<std::string>> ReadCsvRows(const std::string& text) {
  std::vector<std::vector<std::string>> rows = {{""}};
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && quoted && text[i + 1] == '"') {
      rows.back().back() += text[++i];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (text[i] == ',' && !quoted) {
      rows.back().emplace_back();
    } else if (text[i] == '\n' && !quoted) {
      rows.push_back({""});
    } else {
      rows.back().back() += text[i];
    }
  }
  rows.pop_back();
  return rows;
}

bool IsFormula(const std::string& field) {
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(field);
  if (start.empty() || !absl::StrContains("=+-@", start[0])) return false;
  char* end = nullptr;
  std::strtod(field.c_str(), &end);
  return !absl::StripAsciiWhitespace(end).empty();
}

}  // namespace

void FuzzSpan(absl::string_view input) {
  const absl::StatusOr<absl::Duration> span = ParseSpan(input);
  if (!span.ok()) return CHECK(!CanDriveTerminal(std::string(span.status().message())));
  CHECK(*span >= absl::ZeroDuration() && *span <= absl::Hours(100 * 366 * 24));
  // What is shown can be typed, and is right to within its last unit.
  const absl::StatusOr<absl::Duration> shown = ParseSpan(FormatSpan(*span));
  CHECK(shown.ok() && absl::AbsDuration(*shown - *span) <= *span / 48 + absl::Milliseconds(1));
  const absl::StatusOr<absl::Duration> longer = ParseSpan(absl::StrCat("1s ", input));
  CHECK(!longer.ok() || *longer == *span + absl::Seconds(1));
}

void FuzzText(absl::string_view input) {
  const std::string printable = Printable(input);
  CHECK(!CanDriveTerminal(printable) && !absl::StrContains(printable, '\n'));
  CHECK(Printable(printable) == printable);
  CHECK(ToUtf8(input).size() == input.size() && (ToUtf8(input) == input) == IsUtf8(input));
  for (size_t limit = 0; limit < 12; ++limit) {
    const std::string text = Shorten(input, limit);
    CHECK(text.size() <= limit && IsUtf8(text));
  }
}

void FuzzCsv(absl::string_view input) {
  const auto [name, value] = FirstLineAndRest(input);
  Listing listing{.table = {{name, "b"}, {{value, "x"}}}};
  listing.records.push_back(
      {{"text", value}, {"params", {{name, value}}}, {"list", Json::array({value})}});
  for (const Format format : {Format::kTable, Format::kJson, Format::kCsv, Format::kMarkdown}) {
    CHECK(!CanDriveTerminal(Render(listing, format)));
  }
  CHECK(Json::accept(Render(listing, Format::kJson)));
  CHECK(std::ranges::count(Render(listing, Format::kMarkdown), '\n') == 3);
  const auto rows = ReadCsvRows(Render(listing, Format::kCsv));
  CHECK(rows.size() == 2 && rows[0].size() == 3 && rows[1].size() == 3);
  for (const auto& row : rows) CHECK(std::ranges::none_of(row, IsFormula));
  if (Printable(value) == value) CHECK(rows[1][0] == value || rows[1][0] == "'" + value);
}

}  // namespace benchlane::fuzz
