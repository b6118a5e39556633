#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/base/glob.h"

namespace benchlane::source {

// The patterns of .benchlaneignore files, which are written as .gitignore files are.
class IgnoreRules {
 public:
  // Adds the file in `folder`: "" for the root, else a relative path that ends in a slash.
  void Add(const std::string& folder, absl::string_view text);

  // The last pattern that matches decides.
  bool Ignores(absl::string_view path, bool is_folder) const;

  // Whether a `!` line asks for what would otherwise stay behind: by its name, or by a pattern or a
  // folder that is for credentials. A broad line such as `!src/` or `!*.json` does not.
  bool AsksFor(absl::string_view path, bool is_folder) const;

 private:
  struct Rule {
    std::string folder;
    Glob glob;
    bool folders_only;
    bool keeps;
    // Whether, as a `!` line, it means what it matches even if that is a credential, and whether it
    // means all that lies below.
    bool means_matches;
    bool means_contents;

    bool Matches(absl::string_view path, bool is_folder) const;
  };
  std::vector<Rule> rules_;
};

}  // namespace benchlane::source
