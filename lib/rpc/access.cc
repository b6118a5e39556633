#include "lib/rpc/access.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::rpc {

bool IsUnixAddress(absl::string_view address) { return absl::StartsWith(address, "unix:"); }

absl::StatusOr<HostPort> ParseHostPort(absl::string_view flag, const std::string& text) {
  HostPort parts;
  if (IsUnixAddress(text) ||
      !RE2::FullMatch(text, R"((\[[\w:.%-]+\]|[\w.-]+):(\d{1,5}))", &parts.host, &parts.port) ||
      parts.port > 65535) {
    return Invalid(flag, " takes HOST:PORT, with a port up to 65535, not ", Quoted(text));
  }
  return parts;
}

std::string FormatAccess(const Access& access) {
  const nlohmann::ordered_json json = {
      {"address", access.address}, {"token", access.token}, {"certificate", access.certificate}};
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

absl::StatusOr<Access> ReadAccess(const fs::path& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, 64 << 10);
  if (!text.ok()) return Invalid("cannot read the access file ", text.status().message());
  const auto json = nlohmann::ordered_json::parse(*text, nullptr, false);
  const auto field = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  Access access{field("address"), field("certificate"), field("token")};
  if (access.address.empty() || access.token.empty() ||
      !std::all_of(access.token.begin(), access.token.end(), absl::ascii_isgraph)) {
    return Invalid(path.native(),
                   " is not an access file; the server writes admin.access and agent.access, and "
                   "`benchlane token create` makes more");
  }
  // An empty root would make gRPC trust the system's authorities.
  if (!IsUnixAddress(access.address) && !absl::StrContains(access.certificate, "CERTIFICATE")) {
    return Invalid(path.native(), " has no certificate, and a server on TCP needs one");
  }
  return access;
}

absl::Status WriteAccess(const fs::path& path, const Access& access) {
  return ReplaceFile(path, FormatAccess(access), Durability::kSynced, 0600);
}

}  // namespace benchlane::rpc
