#include "server/coordinator/releases.h"

#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::server {
namespace {

// Raised when peers of an earlier protocol would go wrong by ignoring what they do not know.
constexpr int kOldestProtocol = 1;

absl::Status CheckProtocolOf(const char* peer, int protocol) {
  if (protocol >= kOldestProtocol && protocol <= kProtocol) return absl::OkStatus();
  return Precondition("the ", peer, " speaks protocol ", protocol, " and the server (",
                      BENCHLANE_VERSION, ") ", kProtocol, "; upgrade the ",
                      protocol > kProtocol ? "server first" : peer);
}

}  // namespace

absl::Status CheckClientProtocol(int protocol) {
  return protocol == 0 ? absl::OkStatus() : CheckProtocolOf("client", protocol);
}

absl::Status CheckAgentRelease(int protocol, absl::string_view version) {
  RETURN_IF_ERROR(CheckProtocolOf("agent", protocol));
  if (!IsLaterRelease(version, BENCHLANE_VERSION)) return absl::OkStatus();
  return Precondition("the agent (", Printable(Shorten(version, 40)),
                      ") is newer than the server (", BENCHLANE_VERSION,
                      "); upgrade the server first");
}

absl::Status CheckUnderstood(const google::protobuf::Message& request) {
  const std::string unknown = FindUnknownField(request);
  if (unknown.empty()) return absl::OkStatus();
  return Precondition("the request uses something that the server (", BENCHLANE_VERSION,
                      ") does not know, ", unknown, "; upgrade the server");
}

}  // namespace benchlane::server
