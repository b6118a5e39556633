#include "lib/source/ignore.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace benchlane::source {

void IgnoreRules::Add(const std::string& folder, absl::string_view text) {
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    const bool keeps = absl::ConsumePrefix(&line, "!");
    const bool folders_only = absl::ConsumeSuffix(&line, "/");
    const bool anchored = absl::StrContains(line, '/');
    const Glob glob(absl::StrCat(anchored ? "" : "**/", absl::StripPrefix(line, "/")));
    rules_.push_back({folder, glob, folders_only, keeps});
  }
}

bool IgnoreRules::Ignores(absl::string_view path, bool is_folder) const {
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(), [&](const Rule& rule) {
    return (is_folder || !rule.folders_only) && absl::StartsWith(path, rule.folder) &&
           rule.glob.Matches(path.substr(rule.folder.size()));
  });
  return last != rules_.rend() && !last->keeps;
}

}  // namespace benchlane::source
