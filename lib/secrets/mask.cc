#include "lib/secrets/mask.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/base/file.h"
#include "lib/base/status.h"
#include "nlohmann/json.hpp"

namespace benchlane::secrets {
namespace {

std::string AsInUrl(absl::string_view value, absl::string_view plain) {
  std::string spelled;
  for (const char c : value) {
    const bool stays = absl::ascii_isalnum(c) || absl::StrContains(plain, c);
    spelled += stays ? std::string(1, c) : absl::StrFormat("%%%02X", static_cast<unsigned char>(c));
  }
  return spelled;
}

std::string AsInJson(absl::string_view value, bool ascii) {
  const std::string quoted = nlohmann::json(std::string(value))
                                 .dump(-1, ' ', ascii, nlohmann::json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

Mask::Mask(const google::protobuf::RepeatedPtrField<v1::Binding>& secrets) {
  std::set<std::string> patterns;
  for (const v1::Binding& secret : secrets) {
    const absl::string_view value = absl::StripAsciiWhitespace(secret.value());
    patterns.insert({std::string(value), AsInUrl(value, "-._~"), AsInUrl(value, "-._~/"),
                     absl::StrReplaceAll(AsInUrl(value, "-._~ "), {{" ", "+"}}),
                     AsInJson(value, /*ascii=*/true), AsInJson(value, /*ascii=*/false),
                     absl::StrReplaceAll(value, {{"'", "'\\''"}})});
    for (const absl::string_view line : absl::StrSplit(value, '\n')) {
      patterns.emplace(absl::StripAsciiWhitespace(line));
    }
  }
  for (const std::string& pattern : patterns) {
    if (pattern.size() < kMinSecretBytes) continue;
    patterns_.push_back(pattern);
    reach_ = std::max(reach_, std::ssize(pattern) - 1);
  }
}

bool Mask::Apply(std::string& text) const {
  // Secrets may overlap, so all are looked for in the text as it was.
  std::string masked;
  for (const std::string& pattern : patterns_) {
    for (size_t at = text.find(pattern); at != std::string::npos; at = text.find(pattern, at + 1)) {
      if (masked.empty()) masked = text;
      masked.replace(at, pattern.size(), pattern.size(), '*');
    }
  }
  if (masked.empty()) return false;
  text = std::move(masked);
  return true;
}

absl::StatusOr<std::string> Mask::Read(int fd, int64_t offset, size_t limit, bool& hid) const {
  const int64_t before = std::min(offset, reach_);
  ASSIGN_OR_RETURN(std::string bytes, ReadAt(fd, offset - before, before + limit + reach_));
  if (Apply(bytes)) hid = true;
  bytes.erase(0, before);
  bytes.resize(std::min(bytes.size(), limit));
  return bytes;
}

absl::StatusOr<int64_t> Mask::SettledSize(int fd, int64_t size) const {
  if (patterns_.empty()) return size;
  const int64_t start = std::max<int64_t>(size - reach_, 0);
  ASSIGN_OR_RETURN(const std::string end, ReadAt(fd, start, size - start));
  for (size_t at = 0; at < end.size(); ++at) {
    const absl::string_view rest = absl::string_view(end).substr(at);
    if (std::ranges::any_of(patterns_, [&](const std::string& pattern) {
          return pattern.size() > rest.size() && absl::StartsWith(pattern, rest);
        })) {
      return start + static_cast<int64_t>(at);
    }
  }
  return size;
}

}  // namespace benchlane::secrets
