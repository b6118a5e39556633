#include "lib/spec/yaml_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/text.h"
#include "lib/spec/limits.h"
#include "lib/spec/node.h"
#include "re2/re2.h"

namespace benchlane::spec {
namespace {

bool TextMatches(absl::string_view text, const LazyRE2& regex) {
  return RE2::PartialMatch({text.data(), text.size()}, *regex);
}

}  // namespace

absl::StatusOr<std::string> CleanYamlText(absl::string_view file, absl::string_view bytes) {
  if (bytes.size() > kMaxJobFileBytes) {
    return Where{file, 1}.Error("the file is over the limit of ", FormatBytes(kMaxJobFileBytes),
                                "; move long scripts and data into the source");
  }
  while (absl::ConsumePrefix(&bytes, "\xef\xbb\xbf")) continue;
  std::string text = absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
  Where where{file, 0};
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++where.line;
    if (!IsUtf8(line)) return where.Error("this is not UTF-8 text; save the file as UTF-8");
    for (const char byte : line) {
      if (byte == '\0') return where.Error("a NUL byte; save the file as UTF-8 text");
      if (static_cast<unsigned char>(byte) < ' ' && byte != '\t') {
        return where.Error("the control character ", Quoted({&byte, 1}),
                           "; remove it, or write it as an escape in double quotes");
      }
    }
  }
  return text;
}

absl::string_view NodeText(absl::string_view text, size_t position) {
  static const LazyRE2 kAnchor = {R"(&[^\s,\[\]{}]*(?:\s|#.*)*)"};
  text.remove_prefix(std::min(position, text.size()));
  if (!absl::StartsWith(text, "&")) return text;
  re2::StringPiece rest(text.data(), text.size());
  RE2::Consume(&rest, *kAnchor);
  return {rest.data(), rest.size()};
}

bool StartsWithNull(absl::string_view node_text) {
  static const LazyRE2 kNull = {R"(^(?:~|null|Null|NULL)(?:[\s,:\]}]|$))"};
  return TextMatches(node_text.substr(0, 5), kNull);
}

bool StartsUnclosedQuote(absl::string_view node_text) {
  if (node_text.empty() || !absl::StrContains("'\"", node_text.front())) return false;
  const char quote = node_text.front();
  for (size_t i = 1; i < node_text.size(); ++i) {
    const char byte = node_text[i];
    const char next = i + 1 < node_text.size() ? node_text[i + 1] : '\n';
    if (quote == '"' ? byte == '\\' : byte == quote && next == quote) {
      ++i;
    } else if (byte == quote) {
      return false;
    } else if (byte == '\n' && !absl::StrContains(" \t\n", next) && next != quote) {
      return true;
    }
  }
  return true;
}

bool HasFalseSpace(absl::string_view text) {
  static const LazyRE2 kFalse = {R"(^[ -]*(?:[\w.*-]+(?:: *)?)?[^\P{Zs} ])"};
  static const LazyRE2 kBetweenWords = {R"(^[\w.*-]*[\w.*][^\P{Zs} ]+[^:])"};
  return TextMatches(text, kFalse) && !TextMatches(text, kBetweenWords);
}

std::string ExplainSyntaxError(absl::string_view text, int line, absl::string_view message) {
  static const LazyRE2 kTabIndent = {R"(^ *\t)"};
  static const LazyRE2 kSecondColon = {R"(:\s+[^\s"'].*:(?:\s|$))"};
  static const LazyRE2 kBracesInFlow = {R"([\[{].*\$\{)"};
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  const absl::string_view source = lines[std::clamp<size_t>(line, 1, lines.size()) - 1];
  const auto says = [&](absl::string_view words) { return absl::StrContains(message, words); };

  if (TextMatches(source, kTabIndent)) return "a tab in the indentation; indent with spaces";
  if (says("illegal map value") && TextMatches(source, kSecondColon)) {
    return R"(": " inside a value that has no quotes; put the whole value in quotes, or on the )"
           R"(next line after "|")";
  }
  if (says("EOF in scalar")) return "a quote is never closed; add the closing quote";
  absl::string_view fix =
      "check the indentation, and put a value with special characters in quotes";
  if (says("escape") || says("hex") || says("unicode")) {
    fix = "a backslash is special in double quotes, so use single quotes";
  } else if (says("anchor") || says("alias")) {
    fix = R"(put a value that starts with "*" or "&" in quotes)";
  } else if (says("flow") && TextMatches(source, kBracesInFlow)) {
    fix = R"(inside [...] or {...}, put a value that holds "${" in quotes)";
  } else if (says("flow")) {
    fix = R"(close each "[" and "{", and put a value that holds a colon or a bracket in quotes)";
  }
  return absl::StrCat("bad YAML (", Printable(Shorten(message, 120)), "); ", fix);
}

}  // namespace benchlane::spec
