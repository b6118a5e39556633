#include "lib/secrets/detect.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/secrets/opaque.h"
#include "lib/secrets/regex.h"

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
    {"a Weights & Biases key",
     R"(wandb_v1_\w{40,}|wandb(?: login (?:--\S+ )*|\.login\((?:key ?= ?)?\\?["'])[0-9a-f]{40})"},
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

// "hfToken" and "--HF-TOKEN" both give "hf_token".
std::string SnakeCase(absl::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) words += '_';
    words += absl::ascii_isalnum(name[i]) ? absl::ascii_tolower(name[i]) : '_';
  }
  return words;
}

// Nothing if it is not named like a credential.
std::optional<size_t> LeastCredentialSize(absl::string_view name) {
  static const LazyRE2 kPassword = {R"(.*(?:password|passwd|passphrase))"};
  static const LazyRE2 kCredential = {
      R"((?:.*(?:token|secret|credentials?|authorization)|(?:.*_)?(?:auth|pat|sig|pass|pwd)|)"
      R"(.*(?:api|access|secret|private|auth|licen[cs]e|account|subscription|app|master|storage|)"
      R"(encryption|signing|wandb|openai|anthropic|gemini|azure|hf|ngc|kaggle)_?key))"
      R"((?:_?\d|_(?:read|write|ro|rw|base|value|prod|dev|test|ci|old|new))?)"};
  // A model's own tokens, and those that name a page or a request.
  static const LazyRE2 kOtherToken = {
      R"((?:.*_)?(?:[be]os|eo[dt]|pad|unk|sep|cls|mask|stop|start|end|special|image|per|input|)"
      R"(output|next|page|continuation|request|change|update)_?token)"};
  const std::string words = SnakeCase(name);
  if (Matches(words, kPassword)) return 12;
  if (Matches(words, kCredential) && !Matches(words, kOtherToken)) return 16;
  return std::nullopt;
}

std::optional<Sighting> FindLogin(absl::string_view text) {
  // Not the tag and digest of docker://python:3.11@sha256:...
  static const LazyRE2 kInUrl = {
      R"((https?|\w)://([^\s/:@"']*)(?::([^\s/@"']*))?@(sha256:|[\w\[]))", RE2::Latin1};
  std::optional<Sighting> in_url = Search<4>(text, *kInUrl, [](const auto& group) {
    static const LazyRE2 kBlank = {R"((?i).*[$<{*].*|%s|(?:my)?(?:pass(?:word|wd)?|secret|token))"};
    const absl::string_view user = group(2), password = group(3);
    const bool user_is_token = absl::StartsWith(group(1), "http") && user.size() >= 20 &&
                               !IsStandIn(user) && IsOpaque(user);
    const bool has_password = password.size() >= 6 && !Matches(password, kBlank);
    return group(4) != "sha256:" && (has_password || user_is_token) ? "a password in a URL" : "";
  });
  if (in_url) return in_url;
  static const LazyRE2 kOfCurl = {R"( (?:-u|--user)[ =]["']?[\w.@-]+:([^\s"']{12,}))", RE2::Latin1};
  return Search<1>(text, *kOfCurl, [](const auto& group) {
    return !IsStandIn(group(1)) && IsOpaque(group(1)) ? "a user's password" : "";
  });
}

// The value that `text` starts with, or as much of it as shows what it is. A call is none.
absl::string_view ValueAt(absl::string_view text) {
  constexpr size_t kEnough = 200;
  static const LazyRE2 kValue = {
      R"re("([!#-\[\]-~]+)\\?"|'([!-&(-~]+)'|)re"
      R"re(\\?["']?(?:(?i:Bearer|Basic|Token) +)?([\w.~+/!@#%^*-][\w.~+/!@#%^*=:-]*)(\(?))re",
      RE2::Latin1};
  re2::StringPiece rest(text.data(), std::min(text.size(), kEnough)), quoted[2], bare, bracket;
  if (!RE2::Consume(&rest, *kValue, &quoted[0], &quoted[1], &bare, &bracket) || !bracket.empty()) {
    return "";
  }
  const re2::StringPiece value = !bare.empty() ? bare : quoted[quoted[0].empty() ? 1 : 0];
  return {value.data(), value.size()};
}

// `--name value`, `name=value` and `name: value`, in the quotes and lists of shells, YAML and code.
std::optional<Sighting> FindNamedValue(absl::string_view text) {
  static const LazyRE2 kNamed = {
      // The end of the name, what parts it from the value, and the start of that.
      R"(((?i:token|secret|pass|pwd|key|auth|cred|pat|sig)\w*))"
      R"((\\?["']?\]?[ \t]*[:=](?:[ \t]*(?:[>|]-?)?\s*(?:\[|- +)|[ \t]*[>|]-?\s+)?[ \t]*|)"
      R"(["']?[\s,\\]+(?:- +)?))"
      R"((\\?["']?(?i:Bearer|Basic|Token) |[!-~]{12}))",
      RE2::Latin1};
  return Search<3>(text, *kNamed, [&](const auto& group) -> std::string {
    constexpr size_t kLongestName = 100;
    size_t start = group(1).data() - text.data();
    const size_t end = start + group(1).size();
    while (start > 0 && end - start < kLongestName &&
           (absl::ascii_isalnum(text[start - 1]) || absl::StrContains("_.-", text[start - 1]))) {
      --start;
    }
    const absl::string_view name = text.substr(start, end - start);
    // A bare word takes a value only in `aws configure set`.
    if (group(2).find_first_of(":=") == absl::string_view::npos && name[0] != '-' &&
        name != "aws_secret_access_key") {
      return "";
    }
    const std::optional<size_t> least = LeastCredentialSize(name);
    if (!least) return "";
    const absl::string_view value = ValueAt(text.substr(group(3).data() - text.data()));
    if (value.size() < *least || absl::StartsWith(value, "--") || IsStandIn(value) ||
        !IsOpaque(value)) {
      return "";
    }
    return "a credential as the value of " + Quoted(name);
  });
}

}  // namespace

std::optional<Sighting> FindPrivateKey(absl::string_view text) {
  static const LazyRE2 kKey = {
      // A header on a line of its own, or one that a body follows inside a string.
      R"((?m)^(?:\xef\xbb\xbf)?[ \t]*-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}[ \t]*)"
      R"((?:\r?\n[ \t]*)+(?:[A-Za-z0-9+/]{4,}=*\r?$|[A-Z][\w-]+: )|)"
      R"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\\+[rn]|[\s"'+,])*[A-Za-z0-9+/]{40}|)"
      // The same in Base64, as Kubernetes has it: PKCS #8, RSA, EC and OpenSSH.
      R"(LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZB)[A-Za-z0-9+/]{40}|)"
      // DER starts with the key's version: PKCS #1 or #8, then RFC 5915.
      R"(\A\x30(?:\x82\C\C|\x81\C|[\x20-\x7f])\x02\x01(?:\x00(?:\x02[\x81\x82]|\x30\C\x06)|\x01\x04[\x20-\x42])|)"
      // An OpenPGP secret key packet of version 4, its time and its algorithm (RFC 4880).
      R"(\A(?:\x94\C|\x95\C\C)\x04\C{4}[\x01\x11\x13\x16]|)"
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
    return absl::StrCat(R"((?:\b|\\[nrt])()", any, ")()");
  }();
  static const LazyRE2 kToken = {kAny.c_str(), RE2::Latin1};
  return Search<2>(text, *kToken, [](const auto& group) -> std::string {
    // TorchBench's models are named like hf_MegatronBertForQuestionAnswering.
    static const LazyRE2 kModel = {
        R"(hf_[A-Z]\w*(?:For[A-Z][a-z]{3}|Model)\w*|.*(?:(?i:xxxxxxxx)|EXAMPLE).*)"};
    const absl::string_view token = group(1);
    if (!IsOpaque(token) || Matches(token, kModel)) return "";
    for (const TokenKind& kind : kTokenKinds) {
      if (RE2::FullMatch(std::string(token), kind.pattern)) return kind.what;
    }
    return "a token";
  });
}

std::optional<Sighting> FindCredential(absl::string_view text) {
  if (std::optional<Sighting> token = FindToken(text)) return token;
  if (std::optional<Sighting> login = FindLogin(text)) return login;
  return FindNamedValue(text);
}

}  // namespace benchlane::secrets
