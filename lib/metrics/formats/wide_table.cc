#include "lib/metrics/formats/wide_table.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "lib/metrics/units.h"
#include "re2/re2.h"

namespace benchlane::metrics {
namespace {

// "Triton (GB/s)" is "Triton" and "GB/s".
std::pair<std::string, std::string> NameAndUnit(const std::string& header) {
  static const LazyRE2 kWithUnit = {R"((.+) \(([^()]+)\))"};
  std::string name, unit;
  if (RE2::FullMatch(header, *kWithUnit, &name, &unit) && UnitOf(unit).known()) return {name, unit};
  return {header, ""};
}

bool SuitsAnAxis(const std::string& cell) {
  double value = 0;
  return absl::SimpleAtod(cell, &value) ? std::isfinite(value) && value == std::round(value)
                                        : !cell.empty();
}

// pandas writes 256 as "256.000000".
std::string WithoutTrailingZeros(std::string cell) {
  static const LazyRE2 kZeros = {R"(^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$)"};
  RE2::Replace(&cell, *kZeros, R"(\1\2)");
  return cell;
}

size_t CountAxes(const std::vector<std::string>& headers,
                 const std::vector<std::vector<std::string>>& rows) {
  const auto has_unit = [](const std::string& header) {
    return !NameAndUnit(header).second.empty();
  };
  size_t count = 1;
  while (count + 1 < headers.size() && !has_unit(headers[count]) &&
         (has_unit(headers.back()) ||
          std::ranges::all_of(rows, [&](const auto& row) { return SuitsAnAxis(row[count]); }))) {
    ++count;
  }
  return count;
}

}  // namespace

std::vector<Document> CellsAsRows(const std::vector<std::string>& headers,
                                  const std::vector<std::vector<std::string>>& rows, int axes) {
  if (rows.empty()) return {};
  const size_t first = axes < 0 ? CountAxes(headers, rows) : axes;
  std::vector<Document> cells;
  for (const std::vector<std::string>& row : rows) {
    std::string point;
    for (size_t i = 0; i < headers.size(); ++i) {
      if (i < first) {
        absl::StrAppend(&point, i == 0 ? "" : " ", headers[i], "=", WithoutTrailingZeros(row[i]));
        continue;
      }
      const auto [name, unit] = NameAndUnit(headers[i]);
      cells.push_back({{"@axes", point}, {"@column", name}, {"@value", row[i]}, {"@unit", unit}});
    }
  }
  return cells;
}

}  // namespace benchlane::metrics
