#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace benchlane {

using Json = nlohmann::ordered_json;

enum class Format { kTable, kJson, kCsv, kMarkdown };

inline bool IsForPeople(Format format) {
  return format == Format::kTable || format == Format::kMarkdown;
}

// Rows for people to read. A column whose cells are all empty is left out.
struct TextTable {
  std::vector<std::string> headers;
  std::vector<std::vector<std::string>> rows;
};

// One command's data, for programs and for people.
struct Listing {
  // An array of objects. CSV has a column for each key, and for each key inside "params".
  Json records = Json::array();
  // A record's keys, for the header of a CSV file with no rows.
  Json example;
  TextTable table;
};

// The columns of a listing as CSV. With it, rows can be written that the listing does not hold.
class CsvLayout {
 public:
  explicit CsvLayout(const Listing& listing);
  std::string Header() const { return Line(nullptr); }
  std::string Row(const Json& record) const { return Line(&record); }

 private:
  std::string Line(const Json* record) const;

  Json example_;
  Json params_ = Json::object();
};

// Likewise those of a table. A cell that is wider than any of its column pushes the next aside.
class TableLayout {
 public:
  TableLayout(const TextTable& table, Format format);
  std::string Header() const;
  std::string Row(const std::vector<std::string>& cells) const;

 private:
  struct Column {
    size_t index = 0;
    size_t width = 0;
    bool numeric = true;
  };
  std::string Shown(const std::string& cell) const;

  std::vector<std::string> headers_;
  bool markdown_;
  std::vector<Column> columns_;
};

// Whatever the cells hold, they cannot drive a terminal or become markup or a formula.
std::string Render(const Listing& listing, Format format);
std::string RenderTable(const TextTable& table, Format format);
std::string RenderJson(const Json& document);
// RenderJson of the array of `count` records, without ever holding it. `record` is called from
// several threads.
std::string RenderJsonArray(size_t count, const std::function<Json(size_t)>& record);
std::string CsvField(const Json& value);
// A line of text that stands beside a table.
std::string RenderLine(const std::string& text, Format format);

// NaN and the infinities, which JSON lacks, are "nan", "inf" and "-inf".
Json JsonNumber(double value);
// Null unless it is known.
inline Json KnownNumber(bool known, double value) { return known ? JsonNumber(value) : Json(); }
// Null for 0, which no id is.
inline Json IdJson(int64_t id) { return id == 0 ? Json() : Json(id); }
// Null if it is empty.
inline Json TextJson(const std::string& text) { return text.empty() ? Json() : Json(text); }

// Three decimals; four significant digits below 1, and no decimals from a million.
std::string FormatNumber(double value);

// One bar of a sparkline. All three are finite.
const char* SparkOf(double value, double least, double greatest);

// As FormatNumber, but rounded to where the runs' standard deviation has its second digit. At least
// two digits stay.
std::string FormatMeasured(double value, double stddev);

}  // namespace benchlane
