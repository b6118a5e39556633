#include "lib/base/glob.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane {
namespace {

// The length of the class that `text` begins with, or 0. Its first member may be "]".
size_t GlobClassLength(absl::string_view text) {
  if (text[0] != '[') return 0;
  const bool negated = absl::StartsWith(text, "[!") || absl::StartsWith(text, "[^");
  const size_t end = text.find(']', negated ? 3 : 2);
  return end == absl::string_view::npos ? 0 : end + 1;
}

std::string GlobClassToRegex(absl::string_view members) {
  const bool negated = absl::ConsumePrefix(&members, "!") || absl::ConsumePrefix(&members, "^");
  // A whole range, so that a "-" after it stays a member.
  return absl::StrCat(negated ? R"([^\x00-\x00)" : "[",
                      absl::StrReplaceAll(members, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}}),
                      "]");
}

// For a path with NUL in place of each slash, since a range such as [+-9] would take in a slash.
std::string GlobToRegex(absl::string_view glob) {
  std::string regex = "(?s)";
  for (size_t i = 0; i < glob.size(); ++i) {
    const absl::string_view rest = glob.substr(i);
    const bool starts_name = i == 0 || glob[i - 1] == '/';
    if (starts_name && absl::StartsWith(rest, "**/")) {
      regex += R"((?:.*\x00)?)";
      i += 2;
    } else if (starts_name && rest == "**") {
      regex += ".*";
      ++i;
    } else if (rest[0] == '*') {
      regex += R"([^\x00]*)";
    } else if (rest[0] == '?') {
      regex += R"([^\x00])";
    } else if (const size_t length = GlobClassLength(rest)) {
      regex += GlobClassToRegex(rest.substr(1, length - 2));
      i += length - 1;
    } else {
      if (rest[0] == '\\' && rest.size() > 1) ++i;
      regex += glob[i] == '/' ? R"(\x00)" : RE2::QuoteMeta({&glob[i], 1});
    }
  }
  return regex;
}

}  // namespace

Glob::Glob(absl::string_view pattern) {
  while (absl::ConsumePrefix(&pattern, "./")) continue;
  regex_ = std::make_shared<RE2>(GlobToRegex(ToUtf8(pattern)), RE2::Quiet);
}

bool Glob::Matches(absl::string_view path) const {
  std::string text = ToUtf8(path);
  std::replace(text.begin(), text.end(), '/', '\0');
  return RE2::FullMatch(text, *regex_);
}

}  // namespace benchlane
