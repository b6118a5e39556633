#include "lib/format/listing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"

namespace benchlane {
namespace {

bool IsNumber(absl::string_view text) {
  double ignored = 0;
  return absl::SimpleAtod(text, &ignored);
}

std::string EscapeMarkdown(const std::string& text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool inside_word =
        i > 0 && absl::ascii_isalnum(text[i - 1]) && absl::ascii_isalnum(text[i + 1]);
    if (absl::StrContains("\\`*[]<>|&~$", text[i]) || (text[i] == '_' && !inside_word)) out += '\\';
    out += text[i];
  }
  return out;
}

std::string RenderCsv(const Listing& listing) {
  const CsvLayout layout(listing);
  std::string out = layout.Header();
  for (const Json& record : listing.records) out += layout.Row(record);
  return out;
}

}  // namespace

CsvLayout::CsvLayout(const Listing& listing)
    : example_(listing.records.empty() ? listing.example : listing.records[0]) {
  for (const Json& record : listing.records) {
    if (record.contains("params")) params_.update(record["params"]);
  }
}

std::string CsvLayout::Line(const Json* record) const {
  std::vector<std::string> fields;
  for (const auto& column : example_.items()) {
    if (column.key() != "params") {
      fields.push_back(CsvField(record ? record->value(column.key(), Json()) : Json(column.key())));
      continue;
    }
    for (const auto& param : params_.items()) {
      const std::string header = (example_.contains(param.key()) ? "params." : "") + param.key();
      fields.push_back(
          CsvField(record ? record->at("params").value(param.key(), Json()) : Json(header)));
    }
  }
  return absl::StrJoin(fields, ",") + "\n";
}

TableLayout::TableLayout(const TextTable& table, Format format)
    : headers_(table.headers), markdown_(format == Format::kMarkdown) {
  for (size_t i = 0; i < headers_.size(); ++i) {
    Column column{i, DisplayWidth(Shown(headers_[i]))};
    bool used = false;
    for (const std::vector<std::string>& row : table.rows) {
      used |= !row[i].empty();
      column.numeric &= row[i].empty() || IsNumber(row[i]);
      column.width = std::max(column.width, DisplayWidth(Shown(row[i])));
    }
    if (used) columns_.push_back(column);
  }
}

std::string TableLayout::Shown(const std::string& cell) const {
  return markdown_ ? EscapeMarkdown(Printable(cell)) : Printable(cell);
}

std::string TableLayout::Header() const {
  if (columns_.empty()) return "";
  std::string out = Row(headers_);
  if (!markdown_) return out;
  for (const Column& column : columns_)
    absl::StrAppend(&out, "|", std::string(column.width + 1, '-'), column.numeric ? ":" : "-");
  return out + "|\n";
}

std::string TableLayout::Row(const std::vector<std::string>& cells) const {
  if (columns_.empty()) return "";
  std::string line = markdown_ ? "| " : "";
  for (const Column& column : columns_) {
    const std::string cell = Shown(cells[column.index]);
    const std::string padding(column.width - std::min(column.width, DisplayWidth(cell)), ' ');
    line += (column.numeric ? padding + cell : cell + padding) + (markdown_ ? " | " : "  ");
  }
  return absl::StrCat(absl::StripTrailingAsciiWhitespace(line), "\n");
}

std::string CsvField(const Json& value) {
  if (value.is_null()) return "";
  std::string text = value.is_string() ? value.get<std::string>()
                                       : value.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) line = Printable(line);
  text = absl::StrJoin(lines, "\n");
  // A spreadsheet would run it.
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (!start.empty() && absl::StrContains("=+-@", start[0]) && !IsNumber(text)) text.insert(0, "'");
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;
  return "\"" + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + "\"";
}

std::string RenderTable(const TextTable& table, Format format) {
  const TableLayout layout(table, format);
  std::string out = layout.Header();
  for (const std::vector<std::string>& row : table.rows) out += layout.Row(row);
  return out;
}

std::string RenderJson(const Json& document) {
  return document.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

std::string RenderJsonArray(size_t count, const std::function<Json(size_t)>& record) {
  if (count == 0) return RenderJson(Json::array());
  const auto render = [&](size_t first, size_t end) {
    std::string items;
    Json alone = Json::array({nullptr});  // In which a record has the right indent.
    for (size_t i = first; i < end; ++i) {
      alone[0] = record(i);
      const std::string text = RenderJson(alone);
      items.append(i == 0 ? "[" : ",").append(text, 1, text.size() - sizeof "\n]\n");
    }
    return items;
  };
  std::future<std::string> later = std::async(
      count < 200 ? std::launch::deferred : std::launch::async, render, count / 2, count);
  std::string text = render(0, count / 2);
  absl::StrAppend(&text, later.get(), "\n]\n");
  return text;
}

std::string RenderLine(const std::string& text, Format format) {
  return format == Format::kMarkdown ? "\n" + EscapeMarkdown(Printable(text)) + "\n\n"
                                     : Printable(text) + "\n";
}

std::string Render(const Listing& listing, Format format) {
  if (IsForPeople(format)) return RenderTable(listing.table, format);
  return format == Format::kJson ? RenderJson(listing.records) : RenderCsv(listing);
}

Json JsonNumber(double value) {
  return std::isfinite(value) ? Json(value) : Json(FormatNumber(value));
}

std::string FormatNumber(double value) {
  if (std::isnan(value)) return "nan";
  const double size = std::abs(value);
  if (size >= 1e15 || (size < 1 && size > 0)) return absl::StrFormat("%#.4g", value);
  return absl::StrFormat("%.*f", value == std::floor(value) || size >= 1e6 ? 0 : 3, value);
}

const char* SparkOf(double value, double least, double greatest) {
  constexpr auto kBars = std::to_array({"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
  // Halves, since the whole range may not fit a double.
  const double range = greatest / 2 - least / 2;
  const double height = range > 0 ? (value / 2 - least / 2) / range : 0.4;
  return kBars[std::lround(height * (kBars.size() - 1))];
}

std::string FormatMeasured(double value, double stddev) {
  std::string plain = FormatNumber(value);
  if (!(stddev > 0) || !std::isfinite(stddev) || !std::isfinite(value) || value == 0) return plain;
  const auto magnitude = [](double x) {
    return static_cast<int>(std::floor(std::log10(std::abs(x))));
  };
  const int place = std::min(magnitude(stddev), magnitude(value)) - 1;
  if (absl::StrContains(plain, 'e')) {
    return absl::StrFormat("%.*e", std::min(magnitude(value) - place, 3), value);
  }
  const double step = std::pow(10.0, place);
  if (place > 0) return absl::StrFormat("%.0f", std::round(value / step) * step);
  const size_t point = plain.find('.');
  const int decimals = point == std::string::npos ? 0 : static_cast<int>(plain.size() - point - 1);
  return absl::StrFormat("%.*f", std::min(decimals, -place), value);
}

}  // namespace benchlane
