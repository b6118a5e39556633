#include "lib/secrets/opaque.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/secrets/regex.h"

namespace benchlane::secrets {
namespace {

// How many of its characters are in what could be words, as "Fuse" and "Conv" are in "FuseConv2d".
int64_t CountLettersInWords(absl::string_view run) {
  static const LazyRE2 kPart = {"([A-Z]?[a-z]+)"};
  static const LazyRE2 kUnspeakable = {"(?i)[^aeiouy]*|.*[^aeiouy]{5}.*"};
  int64_t letters = 0;
  re2::StringPiece rest(run.data(), run.size());
  for (std::string part; RE2::FindAndConsume(&rest, *kPart, &part);) {
    if (part.size() >= 3 && part.size() <= 15 && !Matches(part, kUnspeakable)) {
      letters += std::ssize(part);
    }
  }
  return letters;
}

// Whether a stretch of letters and digits is unlike words, a number or a time such as
// 20260101T120000.
bool IsScrambled(absl::string_view run) {
  const auto count = [&](bool (*is)(unsigned char)) { return std::ranges::count_if(run, is); };
  const int64_t size = std::ssize(run), digits = count(absl::ascii_isdigit);
  const int64_t upper = count(absl::ascii_isupper), lower = count(absl::ascii_islower);
  if (size < 12 || digits >= size - 1) return false;
  if (CountLettersInWords(run) * 100 >= size * (size < 28 ? 70 : 85)) return false;
  return size >= 20 || digits >= 2 || std::min(upper, lower) >= (size < 16 ? size / 4 : 2);
}

// Whether capitals, small letters, digits and signs take turns as they do in Base64 or a generated
// password, where signs may cut every stretch short. In Base64, 62% of neighbours differ in kind.
bool IsRestless(absl::string_view value) {
  int characters = 0, turns = 0, last_kind = -1;
  for (const char c : value) {
    if (absl::StrContains("-_./:", c)) continue;
    const int kind = absl::ascii_isdigit(c)   ? 0
                     : absl::ascii_isupper(c) ? 1
                     : absl::ascii_islower(c) ? 2
                                              : 3;
    turns += last_kind >= 0 && kind != last_kind ? 1 : 0;
    last_kind = kind;
    ++characters;
  }
  return characters >= 16 && turns * 100 >= characters * (characters < 28 ? 60 : 45);
}

}  // namespace

bool IsOpaque(absl::string_view value) {
  static const LazyRE2 kUuid = {R"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})"};
  const std::vector<absl::string_view> runs =
      absl::StrSplit(value, absl::ByAnyChar(R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~ )"));
  return Matches(value, kUuid) || IsRestless(value) || std::ranges::any_of(runs, IsScrambled);
}

bool IsStandIn(absl::string_view value) {
  // One in 64 of AWS's secret keys starts with a slash.
  static const LazyRE2 kBase64 = {"[A-Za-z0-9+/]*[A-Z][A-Za-z0-9+/]*=*"};
  static const LazyRE2 kPath = {R"((?:\w+:|~|\.\.?)/.*|/[\w.-]+/.*|.*/.*\.[a-z]{2,5}|)"
                                R"(.*\.(?:txt|json|ya?ml|toml|pem|key|env|ini|cfg|conf|py|sh))"};
  static const LazyRE2 kBlank = {
      R"(.*(?:(?i:xxxxxxxx|your[_-])|EXAMPLE|\.\.\.|\$[{(]|\{\{|\{\w*\}|%\(\w+\)).*|\$[A-Z_].*|<.*>)"};
  return Matches(value, kBlank) ||
         (Matches(value, kPath) && !(Matches(value, kBase64) && IsOpaque(value)));
}

}  // namespace benchlane::secrets
