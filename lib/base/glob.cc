#include "lib/base/glob.h"

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane {
namespace {

std::string GlobToRegex(absl::string_view glob) {
  std::string regex = "(?s)";
  for (size_t i = 0; i < glob.size(); ++i) {
    const absl::string_view rest = glob.substr(i);
    const bool starts_name = i == 0 || glob[i - 1] == '/';
    const size_t class_end = rest[0] == '[' ? rest.find(']', 2) : absl::string_view::npos;
    if (starts_name && absl::StartsWith(rest, "**/")) {
      regex += "(?:.*/)?";
      i += 2;
    } else if (starts_name && rest == "**") {
      regex += ".*";
      ++i;
    } else if (rest[0] == '*') {
      regex += "[^/]*";
    } else if (rest[0] == '?') {
      regex += "[^/]";
    } else if (class_end != absl::string_view::npos) {
      absl::string_view members = rest.substr(1, class_end - 1);
      const bool negated = absl::ConsumePrefix(&members, "!") || absl::ConsumePrefix(&members, "^");
      regex += negated ? "[^/" : "[";
      regex += absl::StrReplaceAll(members, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}}) + "]";
      i += class_end;
    } else {
      if (rest[0] == '\\' && rest.size() > 1) ++i;
      regex += RE2::QuoteMeta({&glob[i], 1});
    }
  }
  return regex;
}

}  // namespace

Glob::Glob(absl::string_view pattern) {
  while (absl::ConsumePrefix(&pattern, "./")) continue;
  regex_ = std::make_shared<RE2>(GlobToRegex(ToUtf8(pattern)), RE2::Quiet);
}

bool Glob::Matches(absl::string_view path) const { return RE2::FullMatch(ToUtf8(path), *regex_); }

}  // namespace benchlane
