#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/base/release.h"

// Which clients and agents the server serves. Each refusal is FAILED_PRECONDITION, and says which
// side to upgrade.
namespace benchlane::server {

// 0 is a caller that names none, such as a script.
absl::Status CheckClientProtocol(int protocol);

// An agent may not be of a later release, since the server would ignore part of what it reports.
absl::Status CheckAgentRelease(int protocol, absl::string_view version);

// Refuses a request of which the server would ignore a part.
absl::Status CheckUnderstood(const google::protobuf::Message& request);

}  // namespace benchlane::server
