#include "agent/devices/ascend/npu_smi_parser.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/devices/ascend/dcmi.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::agent {
namespace {

// The cells of a row, or the words of a cell.
using SmiFields = std::vector<std::string>;

SmiFields SmiLines(absl::string_view output) {
  SmiFields lines = absl::StrSplit(ToUtf8(output), '\n', absl::SkipWhitespace());
  for (std::string& line : lines) absl::StripAsciiWhitespace(&line);
  return lines;
}

// A slash parts words too: "59189/ 65536" has no blank before it.
SmiFields SmiWords(absl::string_view cell) {
  return absl::StrSplit(cell, absl::ByAnyChar(" \t/"), absl::SkipEmpty());
}

// The rows of the bordered tables. Empty cells are kept. A row that is cut short has no cells.
std::vector<SmiFields> SmiRows(absl::string_view output) {
  std::vector<SmiFields> rows;
  for (const std::string& text : SmiLines(output)) {
    absl::string_view line = text;
    if (!absl::ConsumePrefix(&line, "|") || line.find_first_not_of("|+-=") == line.npos) continue;
    SmiFields& cells = rows.emplace_back();
    if (absl::ConsumeSuffix(&line, "|")) cells = absl::StrSplit(line, '|');
    for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  }
  return rows;
}

bool SmiRowHas(const SmiFields& row, absl::string_view text) {
  return std::ranges::any_of(row, [&](const auto& cell) { return absl::StrContains(cell, text); });
}

std::string SmiText(const SmiFields& fields, size_t at) {
  return at >= fields.size() || fields[at] == "NA" || fields[at] == "-" ? "" : fields[at];
}

std::optional<int> SmiInteger(const SmiFields& fields, size_t at) {
  int value = 0;
  return absl::SimpleAtoi(SmiText(fields, at), &value) ? std::optional(value) : std::nullopt;
}

std::optional<int> SmiNatural(const SmiFields& fields, size_t at) {
  const std::optional<int> value = SmiInteger(fields, at);
  return value >= 0 ? value : std::nullopt;
}

MemoryUsage SmiUsage(const SmiFields& words, size_t at) {
  return {.used = SmiNatural(words, at), .total = SmiNatural(words, at + 1)};
}

// The words of a cell that holds `singles` figures and then `pairs` of "used / total". If their
// count is wrong there are none, since a figure could land under the wrong heading.
SmiFields SmiReadings(const std::string& cell, size_t singles, size_t pairs) {
  static constexpr LazyRE2 kSlash = {R"(\s*/\s*)"};
  std::string joined = cell;
  RE2::GlobalReplace(&joined, *kSlash, "/");
  const SmiFields columns = absl::StrSplit(joined, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (columns.size() != singles + pairs) return {};
  SmiFields words(columns.begin(), columns.begin() + static_cast<ptrdiff_t>(singles));
  for (size_t i = singles; i < columns.size(); ++i) {
    const std::pair<std::string, std::string> pair = absl::StrSplit(columns[i], '/');
    words.insert(words.end(), {pair.first, pair.second});
  }
  return words;
}

absl::Status SmiHasNoTable(absl::string_view output) {
  const SmiFields lines = SmiLines(output);
  if (lines.empty()) return Precondition("printed nothing");
  if (int code = 0; RE2::PartialMatch(absl::StrJoin(lines, " "), R"(ret is (-8\d{3})\b)", &code)) {
    return Precondition("printed no table: ", DcmiError(code));
  }
  return Precondition("printed no table: ", Quoted(lines.back()));
}

// A chip from its two rows, laid out as the two `header` rows say.
std::optional<NpuSmiChip> ParseSmiChip(std::span<const SmiFields> header, const SmiFields& upper,
                                       const SmiFields& lower, const NpuSmiInfo& info) {
  const size_t width = info.flat ? 4 : 3;
  if (upper.size() != width || lower.size() != width) return std::nullopt;
  const SmiFields title = SmiWords(info.flat ? upper[0] + " " + upper[1] : upper[0]);
  const SmiFields ids = SmiWords(lower[0]);
  const std::optional<int> card = SmiNatural(title, 0);
  const std::optional<int> place = info.flat ? 0 : SmiNatural(ids, 0);
  // A bus id has a colon and a health has none, which shows rows that are out of step.
  const std::string bus_id = SmiText(lower, width - 2);
  if (!card || !place || (!bus_id.empty() && !absl::StrContains(bus_id, ':'))) return std::nullopt;

  NpuSmiChip chip;
  chip.card = *card;
  chip.chip = *place;
  if (!SmiText(title, 1).empty()) chip.name = absl::StrJoin(title.begin() + 1, title.end(), " ");
  if (SmiRowHas(header[1], "Device")) chip.logic_id = SmiNatural(ids, 1);
  if (SmiRowHas(header[1], "Phy-ID")) chip.physical_id = SmiNatural(ids, 1);
  chip.health = SmiText(upper, width - 2);
  chip.bus_id = bus_id;

  const SmiFields state = SmiReadings(upper.back(), 2, SmiRowHas(header[0], "Hugepages") ? 1 : 0);
  if (double watts = 0; absl::SimpleAtod(SmiText(state, 0), &watts) && std::isfinite(watts)) {
    chip.power_w = watts;
  }
  chip.temperature_c = SmiInteger(state, 1);
  chip.hugepages = SmiUsage(state, 2);

  const SmiFields load = SmiReadings(lower.back(), 1, info.has_hbm ? 2 : 1);
  // A virtualised chip sets bit 9.
  if (const auto percent = SmiNatural(load, 0); percent <= 100) chip.utilization_percent = percent;
  chip.ddr_mb = SmiUsage(load, 1);
  chip.memory_mb = info.has_hbm ? SmiUsage(load, 3) : chip.ddr_mb;
  return chip;
}

std::optional<NpuSmiProcessTable> ParseSmiProcesses(std::span<const SmiFields> rows, bool flat) {
  static constexpr LazyRE2 kIdle = {R"(No running processes found in NPU (\d+))"};
  NpuSmiProcessTable table;
  for (const SmiFields& row : rows) {
    if (int card = 0; row.size() == 1 && RE2::FullMatch(row[0], *kIdle, &card)) {
      table.idle_cards.push_back(card);
      continue;
    }
    if (row.size() < 4) return std::nullopt;
    const SmiFields ids = SmiWords(row[0]);
    const std::optional<int> card = SmiNatural(ids, 0);
    const std::optional<int> chip = flat ? 0 : SmiNatural(ids, 1);
    const std::optional<int> pid = SmiNatural(row, 1);
    if (!card || !chip || !pid) return std::nullopt;
    table.processes.push_back({*card, *chip, *pid, row[2], SmiNatural(row, 3), SmiNatural(row, 4)});
  }
  return table;
}

// The position of the first row that holds `text`, or the count of rows.
size_t FindSmiRow(std::span<const SmiFields> rows, absl::string_view text) {
  return std::ranges::find_if(rows, [&](const SmiFields& row) { return SmiRowHas(row, text); }) -
         rows.begin();
}

}  // namespace

absl::StatusOr<NpuSmiInfo> ParseNpuSmiInfo(absl::string_view output) {
  const std::vector<SmiFields> all_rows = SmiRows(output);
  const std::span<const SmiFields> rows = all_rows;
  const size_t start = FindSmiRow(rows, "Health");
  const size_t end = FindSmiRow(rows, "Process id");
  if (start == rows.size()) return SmiHasNoTable(output);
  if (start + 2 >= end) return Precondition("printed a table with no chip");
  const std::span<const SmiFields> header = rows.subspan(start, 2);

  NpuSmiInfo info;
  if (const size_t banner = FindSmiRow(rows, "npu-smi"); banner < start) {
    RE2::PartialMatch(rows[banner][0], R"(npu-smi\s+(\S+)\s+Version:\s*(\S*))", &info.tool_version,
                      &info.driver_version);
  }
  info.has_hbm = SmiRowHas(header[1], "HBM-Usage");
  info.flat = SmiRowHas(header[0], "NPU ID");
  for (size_t i = start + 2; i < end; i += 2) {
    std::optional<NpuSmiChip> chip =
        i + 1 < end ? ParseSmiChip(header, rows[i], rows[i + 1], info) : std::nullopt;
    if (!chip) {
      return Precondition("printed a chip in an unknown form: ",
                          Quoted(absl::StrJoin(rows[i], " | ")));
    }
    info.chips.push_back(*std::move(chip));
  }
  if (end < rows.size()) info.process_table = ParseSmiProcesses(rows.subspan(end + 1), info.flat);
  return info;
}

absl::StatusOr<std::vector<AscendChip>> ParseNpuSmiMap(absl::string_view output) {
  // Headings and names hold single blanks, so it takes two, or a tab, to part columns.
  static constexpr LazyRE2 kGap = {R"(\s{2,})"};
  SmiFields header;
  std::vector<AscendChip> chips;
  for (std::string& line : SmiLines(output)) {
    RE2::GlobalReplace(&line, *kGap, "\t");
    const SmiFields row = absl::StrSplit(line, '\t');
    if (row[0] == "NPU ID") header = row;
    if (row.size() != header.size()) continue;
    const auto column = [&](absl::string_view name) -> size_t {
      return std::find(header.begin(), header.end(), name) - header.begin();
    };
    // The 950 has slots, and its NPU ID is the logic id.
    const size_t logic_column = column(SmiRowHas(header, "Slot ID") ? "NPU ID" : "Chip Logic ID");
    const std::optional<int> card = SmiNatural(row, 0);
    const std::optional<int> chip = SmiNatural(row, column("Chip ID"));
    const std::optional<int> logic_id = SmiNatural(row, logic_column);
    const std::string name = SmiText(row, column("Chip Name"));
    if (!card || !chip || !logic_id || name == "Mcu") continue;
    chips.push_back({.card = *card,
                     .chip = *chip,
                     .logic_id = logic_id,
                     .physical_id = SmiNatural(row, column("Chip Phy-ID")),
                     .name = name});
  }
  if (header.empty()) return SmiHasNoTable(output);
  if (chips.empty()) return Precondition("printed a table with no logic id");
  return chips;
}

}  // namespace benchlane::agent
