#include "client/print/history/selection.h"

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace benchlane::client {

absl::StatusOr<google::protobuf::RepeatedPtrField<v1::Param>> ParseAssignments(
    absl::string_view flag, const std::vector<std::string>& assignments) {
  google::protobuf::RepeatedPtrField<v1::Param> params;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> parts =
        absl::StrSplit(ToUtf8(assignment), absl::MaxSplits('=', 1));
    if (parts.size() != 2 || parts[0].empty()) {
      return Invalid(flag, " takes NAME=VALUE, not ", Quoted(assignment));
    }
    v1::Param& param = *params.Add();
    param.set_name(parts[0]);
    param.set_value(parts[1]);
  }
  return params;
}

absl::StatusOr<int64_t> ParseSinceMs(const std::string& text) {
  if (text.empty()) return 0;
  if (const absl::StatusOr<absl::Duration> span = ParseSpan(text); span.ok()) {
    return absl::ToUnixMillis(absl::Now() - *span);
  }
  absl::Time time;
  for (const char* form : {"%E4Y-%m-%d", "%E4Y-%m-%d%ET%H:%M:%E*S%Ez"}) {
    if (absl::ParseTime(form, text, absl::LocalTimeZone(), &time, nullptr)) {
      return absl::ToUnixMillis(time);
    }
  }
  return Invalid("--since takes a duration such as 7d or a date such as 2026-01-31, not ",
                 Quoted(text));
}

}  // namespace benchlane::client
