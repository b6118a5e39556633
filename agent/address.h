#pragma once

#include <string>

#include "absl/status/status.h"
#include "benchlane/v1/fleet.pb.h"

namespace benchlane::agent {

// Sets where other nodes reach this one: `given` if there is one, else the IPv4 address that the
// route to `server` starts from. IPv4, because msrun and HCCL's rank table take no other.
absl::Status SetAddresses(const std::string& given, const std::string& server, v1::Host& host);

}  // namespace benchlane::agent
