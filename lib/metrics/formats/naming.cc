#include "lib/metrics/formats/naming.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"

namespace benchlane::metrics {
namespace {

std::map<std::string, std::string> AddVaryingSettings(const v1::ResultFormat& format,
                                                      std::vector<PlacedRow>& rows) {
  std::map<std::string, std::string> shared;
  for (int i = 0; i < format.varying_size(); ++i) {
    std::set<absl::string_view> values;
    for (const PlacedRow& row : rows) {
      if (!row.content.settings.empty()) values.insert(row.content.settings[i]);
    }
    const std::string& path = format.varying(i);
    if (values.size() == 1 && path[0] != '@' && IsSet(std::string(*values.begin())))
      shared[KeyOfSetting(path)] = std::string(*values.begin());
    if (values.size() < 2) continue;
    const std::string key = path[0] == '@' ? "" : KeyOfSetting(path) + "=";
    for (PlacedRow& row : rows) {
      const std::vector<std::string>& own = row.content.settings;
      if (!own.empty() && !own[i].empty()) absl::StrAppend(&row.content.name, " ", key, own[i]);
    }
  }
  return shared;
}

void DropNeedlessFallbacks(std::vector<PlacedRow>& rows) {
  if (std::ranges::none_of(rows, [](const PlacedRow& row) { return row.content.is_fallback; }))
    return;
  const auto key = [](const PlacedRow& row) {
    return std::tuple(row.file, row.part, row.content.name, row.content.identity);
  };
  std::set<decltype(key(rows[0]))> given;
  for (const PlacedRow& row : rows) {
    if (!row.content.is_fallback) given.insert(key(row));
  }
  std::erase_if(rows, [&](const PlacedRow& row) {
    return row.content.is_fallback && given.contains(key(row));
  });
}

// TensorBoard's files are named after the time, and those of one folder are one series.
std::string SourceOfRow(const v1::ResultFormat& format, const PlacedRow& row) {
  std::filesystem::path file{std::string(row.file)};
  return format.type() == format.TYPE_TENSORBOARD ? file.parent_path() : file.replace_extension();
}

}  // namespace

std::map<std::string, std::string> NameBenchmarks(const v1::ResultFormat& format,
                                                  std::vector<PlacedRow>& rows) {
  std::map<std::string, std::string> shared = AddVaryingSettings(format, rows);
  DropNeedlessFallbacks(rows);
  using Part = std::tuple<absl::string_view, size_t, std::string>;
  // By name and source, the number of each part.
  absl::flat_hash_map<std::string, std::map<std::string, std::map<Part, size_t>>> numbers;
  std::vector<std::pair<std::string, size_t>> places;
  places.reserve(rows.size());
  for (const PlacedRow& row : rows) {
    std::string source = SourceOfRow(format, row);
    std::map<Part, size_t>& parts = numbers[row.content.name][source];
    const Part part = {format.type() == format.TYPE_TENSORBOARD ? "" : row.file,
                       format.repeats() == format.REPEATS_APART ? places.size() : row.part,
                       row.content.identity};
    places.emplace_back(std::move(source), parts.emplace(part, parts.size() + 1).first->second);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    std::string& name = rows[i].content.name;
    const auto& sources = numbers.at(name);
    const auto& [source, number] = places[i];
    if (sources.size() > 1) absl::StrAppend(&name, " [", source, "]");
    if (sources.at(source).size() > 1) absl::StrAppend(&name, " #", number);
    name = Printable(absl::StripAsciiWhitespace(name));
    if (name.size() <= kMaxBenchmarkNameBytes) continue;
    name = absl::StrCat(Shorten(name, kMaxBenchmarkNameBytes - 15), " [",
                        Sha256Hex(name).substr(0, 12), "]");
  }
  return shared;
}

}  // namespace benchlane::metrics
