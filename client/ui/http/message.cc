#include "client/ui/http/message.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::client::ui {
namespace {

std::string FormDecoded(absl::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      bytes += absl::HexStringToBytes(text.substr(i + 1, 2));
      i += 2;
    } else {
      bytes += text[i] == '+' ? ' ' : text[i];
    }
  }
  return bytes;
}

}  // namespace

Query::Query(absl::string_view text) {
  for (const absl::string_view part : absl::StrSplit(text, '&', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> pair =
        absl::StrSplit(part, absl::MaxSplits('=', 1));
    values_.emplace(FormDecoded(pair.first), FormDecoded(pair.second));
  }
}

std::string Query::Bytes(const std::string& name) const {
  return Has(name) ? values_.at(name) : "";
}

std::string Query::Text(const std::string& name) const { return ToUtf8(Bytes(name)); }

absl::StatusOr<int64_t> Query::Number(const std::string& name, std::optional<int64_t> absent,
                                      int64_t most) const {
  if (absent && !Has(name)) return *absent;
  int64_t number = 0;
  if (absl::SimpleAtoi(Bytes(name), &number) && number >= 0 && number <= most) return number;
  return Invalid("`", name, "` in the address must be a whole number",
                 most == INT64_MAX ? "" : absl::StrCat(" up to ", most), ", not ",
                 Quoted(Bytes(name)));
}

}  // namespace benchlane::client::ui
