#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/base/file.h"

namespace benchlane::rpc {

// All that is needed to reach a server and be let in. Its file is a JSON object.
struct Access {
  // HOST:PORT, or unix:PATH.
  std::string address;
  // In PEM. Empty only for a Unix socket.
  std::string certificate;
  std::string token;
};

bool IsUnixAddress(absl::string_view address);

struct HostPort {
  // An IPv6 address keeps its brackets.
  std::string host;
  int port = 0;
};

// HOST:PORT, as given to `flag`.
absl::StatusOr<HostPort> ParseHostPort(absl::string_view flag, const std::string& text);

std::string FormatAccess(const Access& access);
absl::StatusOr<Access> ReadAccess(const fs::path& path);

// Writes it for its owner alone to read.
absl::Status WriteAccess(const fs::path& path, const Access& access);

}  // namespace benchlane::rpc
