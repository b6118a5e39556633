#pragma once

#include <memory>

#include "absl/strings/string_view.h"

namespace re2 {
class RE2;
}

namespace benchlane {

// A pattern for relative paths: `*`, `?` and `[a-z]` stay inside one name, `**` as a whole name
// spans folders, and a backslash makes the next character plain. Matching takes linear time.
class Glob {
 public:
  explicit Glob(absl::string_view pattern);
  bool Matches(absl::string_view path) const;

 private:
  std::shared_ptr<const re2::RE2> regex_;
};

}  // namespace benchlane
