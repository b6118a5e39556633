#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// The paths and templates of a format. Every kind of file is read as JSON objects first.
namespace benchlane::metrics {

using Document = nlohmann::json;

// One row of a file, and what lies around it.
struct Row {
  // The document, then each object on the way down, and last the row.
  std::vector<const Document*> chain;
  // What the `*` of `rows` matched.
  std::string key;
  // The file's name; empty in the log.
  absl::string_view file;
};

struct Hit {
  Document value;
  // What the path's `*` matched, and the whole key that it stood in.
  std::string star;
  std::string key;
  // `value` then says only whether it has members.
  bool is_object = false;
};

// A path is keys with dots between them. A key may have dots of its own and one `*`, and `[k=v]`
// keeps the objects whose `k` is `v`. A list stands for each of its items. `^` in front starts one
// object further out. `@file`, `@folder`, `@key` and `@value` are the row's own.
std::vector<Hit> Find(const Row& row, absl::string_view path);

// The rows at the end of `path`, or with an empty one the document itself.
std::vector<Row> RowsOf(const Document& document, absl::string_view path, absl::string_view file);

std::string TextOf(const Document& value);

// Whether it is anything but false, 0 or empty.
bool IsSet(const Document& value);

// `text` with each `{path}` replaced, a list by its items with commas between them. Absent if one
// is an object, or if the row lacks it or, with `only_set`, has it unset.
std::optional<std::string> Fill(const Row& row, absl::string_view text, bool only_set = false);

// What `pattern`'s one `*` stands for in `text`, if it matches.
std::optional<absl::string_view> MatchStar(absl::string_view pattern, absl::string_view text);

}  // namespace benchlane::metrics
