#include "lib/metrics/formats/paths.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace benchlane::metrics {
namespace {

struct Place {
  const Document* value;
  absl::string_view star;
  absl::string_view key;
};

void Walk(Place at, absl::string_view path, std::vector<Place>& places);

// False if the object has no such key.
bool WalkKey(Place at, absl::string_view key, absl::string_view rest, std::vector<Place>& places) {
  if (const auto found = at.value->find(std::string(key)); found != at.value->end()) {
    if (!found->is_null()) Walk({&*found, at.star, at.key}, rest, places);
    return true;
  }
  if (!absl::StrContains(key, '*')) return false;
  bool any = false;
  for (const auto& [name, value] : at.value->get_ref<const Document::object_t&>()) {
    const std::optional<absl::string_view> star = MatchStar(key, name);
    if (!star) continue;
    any = true;
    if (!value.is_null()) Walk({&value, *star, name}, rest, places);
  }
  return any;
}

void Walk(Place at, absl::string_view path, std::vector<Place>& places) {
  if (at.value->is_array()) {
    for (const Document& item : *at.value) Walk({&item, at.star, at.key}, path, places);
    return;
  }
  absl::ConsumePrefix(&path, ".");
  if (path.empty()) return places.push_back(at);
  if (!at.value->is_object()) return;
  if (const size_t equals = path.find('='), close = path.find(']');
      path.front() == '[' && equals < close && close != absl::string_view::npos) {
    const auto own = at.value->find(std::string(path.substr(1, equals - 1)));
    if (own != at.value->end() && TextOf(*own) == path.substr(equals + 1, close - equals - 1))
      Walk(at, path.substr(close + 1), places);
    return;
  }
  // The longest key first, since one such as `p99.9_ms` has a dot of its own.
  for (size_t end = path.size(); end != 0 && end != absl::string_view::npos;
       end = path.find_last_of(".[", end - 1)) {
    if (WalkKey(at, path.substr(0, end), path.substr(end), places)) return;
  }
}

}  // namespace

std::optional<absl::string_view> MatchStar(absl::string_view pattern, absl::string_view text) {
  const size_t star = pattern.find('*');
  if (star == absl::string_view::npos || !absl::ConsumePrefix(&text, pattern.substr(0, star)) ||
      !absl::ConsumeSuffix(&text, pattern.substr(star + 1)) || text.empty()) {
    return std::nullopt;
  }
  return text;
}

std::vector<Hit> Find(const Row& row, absl::string_view path) {
  if (path == "@file" || path == "@folder") {
    const std::filesystem::path file{std::string(row.file)};
    return {{(path == "@file" ? file.stem() : file.parent_path()).native()}};
  }
  if (path == "@key") return {{row.key}};
  size_t depth = row.chain.size() - 1;
  while (absl::ConsumePrefix(&path, "^")) depth -= std::min<size_t>(depth, 1);
  std::vector<Place> places;
  Walk({row.chain[depth]}, path == "@value" && !row.chain[depth]->is_object() ? "" : path, places);
  std::vector<Hit> hits;
  hits.reserve(places.size());
  for (const Place& place : places) {
    // Nothing looks inside a hit, and an object may be large.
    hits.push_back({place.value->is_object() ? Document(!place.value->empty()) : *place.value,
                    std::string(place.star), std::string(place.key), place.value->is_object()});
  }
  return hits;
}

std::vector<Row> RowsOf(const Document& document, absl::string_view path, absl::string_view file) {
  std::vector<Row> rows = {{{&document}, "", file}};
  for (const absl::string_view step : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    for (const Row& outer : std::exchange(rows, {})) {
      std::vector<Place> places;
      Walk({outer.chain.back()}, step, places);
      for (const Place& place : places) {
        Row& row = rows.emplace_back(outer);
        row.chain.push_back(place.value);
        if (!place.star.empty()) row.key = std::string(place.star);
      }
    }
  }
  return rows;
}

std::string TextOf(const Document& value) {
  if (value.is_string()) return value.get<std::string>();
  return std::string(absl::StripSuffix(value.dump(), ".0"));
}

bool IsSet(const Document& value) {
  const std::string text = TextOf(value);
  double number = 1;
  return !text.empty() && text != "null" && !absl::EqualsIgnoreCase(text, "false") &&
         !(absl::SimpleAtod(text, &number) && number == 0);
}

std::optional<std::string> Fill(const Row& row, absl::string_view text, bool only_set) {
  std::string filled;
  for (size_t open = 0, close = 0; (open = text.find('{')) != absl::string_view::npos &&
                                   (close = text.find('}', open)) != absl::string_view::npos;
       text.remove_prefix(close + 1)) {
    const std::vector<Hit> hits = Find(row, text.substr(open + 1, close - open - 1));
    if (hits.empty() || (only_set && !IsSet(hits[0].value))) return std::nullopt;
    for (absl::string_view lead = text.substr(0, open); const Hit& hit : hits) {
      if (hit.is_object) return std::nullopt;
      absl::StrAppend(&filled, std::exchange(lead, ","), TextOf(hit.value));
    }
  }
  return absl::StrCat(filled, text);
}

}  // namespace benchlane::metrics
