#include "lib/secrets/detect.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::secrets {
namespace {

struct TokenKind {
  const char* what;
  // It has no capturing group.
  const char* pattern;
};

constexpr TokenKind kTokenKinds[] = {
    {"a Hugging Face token", R"((?:hf|api_org)_(?:oauth_)?[A-Za-z0-9]{30,})"},
    {"a GitHub token", R"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})"},
    {"a GitLab token", R"(gl(?:pat|dt|rt|ptt)-[\w-]{20,})"},
    {"an API key", R"((?:sk|nvapi|xai|pplx)-[\w-]{24,}|(?:gsk|r8|[sr]k_live)_[A-Za-z0-9]{24,})"},
    {"a Slack token", R"(xox[abeprs]-[\w-]{20,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,})"},
    {"an AWS access key", R"(A[KS]IA[0-9A-Z]{16}\b)"},
    {"a Google API key or token", R"(AIza[\w-]{35}|ya29\.[\w-]{40,})"},
    {"a Weights & Biases key", R"(wandb_v1_\w{40,}|wandb login (?:--\S+ )*[0-9a-f]{40})"},
    {"a registry's token", R"(pypi-AgE[\w-]{40,}|npm_[A-Za-z0-9]{36}|dckr_pat_[\w-]{24,})"},
    {"a benchlane token", R"(bl_[0-9a-f]{64})"},
    {"a signed web token", R"(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{16,})"}};

// Calls `judge` with the groups of each match, until it gives an answer.
template <int kGroups, typename Judge>
std::optional<Sighting> Search(absl::string_view text, const RE2& regex, Judge judge) {
  const re2::StringPiece whole(text.data(), text.size());
  re2::StringPiece groups[kGroups + 1];
  for (size_t at = 0; regex.Match(whole, at, whole.size(), RE2::UNANCHORED, groups, kGroups + 1);) {
    const std::string what =
        judge([&](int i) { return absl::string_view(groups[i].data(), groups[i].size()); });
    if (!what.empty()) return Sighting{static_cast<size_t>(groups[0].data() - text.data()), what};
    // The last group of one match may start the next, as in `env: {NAME: value}`.
    at = std::max<size_t>(
        groups[kGroups].data() - text.data() + (kGroups == 0 ? groups[0].size() : 0),
        groups[0].data() - text.data() + 1);
  }
  return std::nullopt;
}

bool Matches(absl::string_view text, const LazyRE2& regex) {
  return RE2::FullMatch(re2::StringPiece(text.data(), text.size()), *regex);
}

// Whether a stretch of letters and digits is unlike a word or a number.
bool IsScrambled(absl::string_view run) {
  const auto count = [&](bool (*is)(unsigned char)) { return std::ranges::count_if(run, is); };
  const int64_t size = std::ssize(run), digits = count(absl::ascii_isdigit);
  const int64_t upper = count(absl::ascii_isupper), lower = count(absl::ascii_islower);
  static const LazyRE2 kWords = {R"((?:[A-Z]*[a-z]{2,14}|[A-Z]+\d?)(?:[A-Z][a-z]{2,14})+\d{0,4})"};
  if (size < 12 || digits == size || Matches(run, kWords)) return false;
  return size >= 20 || digits >= 2 || (upper * 4 >= size && lower * 4 >= size);
}

// Whether capitals, small letters and digits take turns as they do in Base64, where a slash or a
// dash may cut every stretch short. Drawn at random, 62% of neighbours differ in kind.
bool IsRestless(absl::string_view value) {
  int characters = 0, turns = 0, last_kind = -1;
  for (const char c : value) {
    if (!absl::ascii_isalnum(c)) continue;
    const int kind = absl::ascii_isdigit(c) ? 0 : absl::ascii_isupper(c) ? 1 : 2;
    turns += last_kind >= 0 && kind != last_kind;
    last_kind = kind;
    ++characters;
  }
  return characters >= 28 && turns * 100 >= characters * 45;
}

bool IsOpaque(absl::string_view value) {
  if (value.size() < 16) return false;
  static const LazyRE2 kUuid = {R"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})"};
  const std::vector<absl::string_view> runs =
      absl::StrSplit(value, absl::ByAnyChar("-_./+=:~!@#%^&*?"));
  return Matches(value, kUuid) || IsRestless(value) || std::ranges::any_of(runs, IsScrambled);
}

// Where a credential is kept, or a blank to fill in, and not the thing itself.
bool IsStandIn(absl::string_view value) {
  static const LazyRE2 kStandIn = {
      R"((?:~|\.\.?)?/[\w.-]+/.*\W.*|(?:~|\.\.?)/.*|/(?:[a-z_.-]+/)+[\w.-]*|.*://.*|)"
      R"(.*\.(?:txt|json|ya?ml|toml|pem|key|env|ini|cfg|conf|py|sh)|(?i:.*(?:xxxxxxxx|your[_-]).*))"};
  return Matches(value, kStandIn);
}

// "hfToken" and "--HF-TOKEN" both give "hf_token".
std::string SnakeCase(absl::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) words += '_';
    words += absl::ascii_isalnum(name[i]) ? absl::ascii_tolower(name[i]) : '_';
  }
  return words;
}

bool IsCredentialFor(absl::string_view name, absl::string_view value) {
  static const LazyRE2 kPassword = {R"(.*(?:password|passwd|passphrase))"};
  static const LazyRE2 kCredential = {
      R"((?:.*(?:token|secret|credentials?|authorization|signature)|(?:.*_)?(?:auth|pat|sig|pass|pwd)|)"
      R"(.*(?:api|access|secret|private|auth|licen[cs]e|account|subscription|app|master|)"
      R"(encryption|signing|wandb|openai|hf|ngc|kaggle)_?key)(?:_?\d)?)"};
  // A model's own tokens.
  static const LazyRE2 kVocabulary = {
      R"((?:.*_)?(?:[be]os|eo[dt]|pad|unk|sep|cls|mask|stop|start|end|special|image|per)_token)"};
  const std::string words = SnakeCase(name);
  if (IsStandIn(value) || Matches(words, kVocabulary)) return false;
  if (Matches(words, kPassword)) return value.size() >= 16 || IsScrambled(value);
  return Matches(words, kCredential) && IsOpaque(value);
}

}  // namespace

std::optional<Sighting> FindPrivateKey(absl::string_view text) {
  static const LazyRE2 kKey = {
      // A header on a line of its own, or one that a body follows inside a string.
      R"((?m)^(?:\xef\xbb\xbf)?[ \t]*-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}[ \t]*)"
      R"((?:\r?\n[ \t]*)+(?:[A-Za-z0-9+/]{4,}=*\r?$|[A-Z][\w-]+: )|)"
      R"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\\+[rn]|[\s"'+,])*[A-Za-z0-9+/]{40}|)"
      R"(^PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[0-9A-Z]{50})",
      RE2::Latin1};
  return Search<0>(text, *kKey, [](const auto&) { return "a private key"; });
}

std::optional<Sighting> FindToken(absl::string_view text) {
  if (std::optional<Sighting> key = FindPrivateKey(text)) return key;
  static const std::string kAny = [] {
    std::string any;
    for (const TokenKind& kind : kTokenKinds) {
      absl::StrAppend(&any, any.empty() ? "" : "|", kind.pattern);
    }
    return absl::StrCat(R"(\b(?:)", any, ")");
  }();
  static const LazyRE2 kToken = {kAny.c_str(), RE2::Latin1};
  return Search<0>(text, *kToken, [](const auto& group) -> std::string {
    // TorchBench's models are named like hf_MegatronBertForQuestionAnswering.
    static const LazyRE2 kModel = {R"(hf_[A-Z]\w*(?:For[A-Z][a-z]{3}|Model)\w*|.*(?i:xxxxxxxx).*)"};
    const absl::string_view token = group(0);
    if (!IsOpaque(token) || Matches(token, kModel)) return "";
    for (const TokenKind& kind : kTokenKinds) {
      if (RE2::FullMatch(std::string(token), kind.pattern)) return kind.what;
    }
    return "a token";
  });
}

std::optional<Sighting> FindCredential(absl::string_view text) {
  if (std::optional<Sighting> token = FindToken(text)) return token;
  static const LazyRE2 kInUrl = {R"(://[^\s/:@]*:([^\s/@$<{]{6,200})@[\w\[])", RE2::Latin1};
  if (auto url = Search<1>(text, *kInUrl, [](const auto&) { return "a password in a URL"; })) {
    return url;
  }
  // `--name value`, `name=value` and `name: value`, in the quotes and lists of shells and YAML.
  static const LazyRE2 kNamed = {
      R"((?i)(?:(--?[\w.-]{0,60}(?:token|secret|pass|pwd|key|auth|cred|pat)\w{0,8})["']?[\s,\\]+(?:- +)?|)"
      R"(([\w.-]{0,60}(?:token|secret|pass|pwd|key|auth|cred|pat|sig)\w{0,10})\\?["']?[ \t]*[:=])"
      R"((?:[ \t]*(?:[>|]-?)?\s*(?:\[|- +)|[ \t]*[>|]-?\s+)?[ \t]*))"
      R"(\\?["']?(?:(?:Bearer|Basic|Token) +)?([\w.~+/!@#%^*-][\w.~+/!@#%^*=:-]{11,400}))",
      RE2::Latin1};
  return Search<3>(text, *kNamed, [](const auto& group) -> std::string {
    const absl::string_view name = group(1).empty() ? group(2) : group(1);
    if (absl::StartsWith(group(3), "--") || !IsCredentialFor(name, group(3))) return "";
    return "a credential as the value of " + Quoted(name);
  });
}

}  // namespace benchlane::secrets
