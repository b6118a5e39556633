#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace benchlane::agent {

// The body of a 2xx answer to a GET on loopback. It follows a redirect that only adds a slash.
absl::StatusOr<std::string> GetFromService(int port, const std::string& path,
                                           absl::Duration timeout);

}  // namespace benchlane::agent
