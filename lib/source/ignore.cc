#include "lib/source/ignore.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/secrets/files.h"

namespace benchlane::source {

void IgnoreRules::Add(const std::string& folder, absl::string_view text) {
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xef\xbb\xbf"), '\n')) {
    line = absl::StripTrailingAsciiWhitespace(line);
    if (line.empty() || line[0] == '#') continue;
    const bool keeps = absl::ConsumePrefix(&line, "!");
    const bool folders_only = absl::ConsumeSuffix(&line, "/");
    const bool anchored = absl::StrContains(line, '/');
    const Glob glob(absl::StrCat(anchored ? "" : "**/", absl::StripPrefix(line, "/")));
    const absl::string_view name = line.substr(line.rfind('/') + 1);
    // In `.ssh/*` it is the folder that says what is meant.
    absl::string_view subject = line.substr(0, line.find_last_not_of("*/") + 1);
    subject.remove_prefix(subject.rfind('/') + 1);
    const bool exact = name.find_first_of("*?[") == absl::string_view::npos;
    const bool of_folder = secrets::IsCredentialFolder(subject);
    rules_.push_back({folder, glob, folders_only, keeps,
                      exact || of_folder || secrets::IsCredentialPattern(name), of_folder});
  }
}

bool IgnoreRules::Rule::Matches(absl::string_view path, bool is_folder) const {
  return (is_folder || !folders_only) && absl::StartsWith(path, folder) &&
         glob.Matches(path.substr(folder.size()));
}

bool IgnoreRules::Ignores(absl::string_view path, bool is_folder) const {
  const auto last = std::find_if(rules_.rbegin(), rules_.rend(),
                                 [&](const Rule& rule) { return rule.Matches(path, is_folder); });
  return last != rules_.rend() && !last->keeps;
}

bool IgnoreRules::AsksFor(absl::string_view path, bool is_folder) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    if (!rule.keeps) return false;
    if (rule.means_matches && rule.Matches(path, is_folder)) return true;
    for (size_t slash = path.find('/'); rule.means_contents && slash != path.npos;
         slash = path.find('/', slash + 1)) {
      if (rule.Matches(path.substr(0, slash), /*is_folder=*/true)) return true;
    }
    return false;
  });
}

}  // namespace benchlane::source
