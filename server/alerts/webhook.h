#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace benchlane::server {

// The host of an https or http address. No error here or below repeats the rest, which is a secret.
absl::StatusOr<std::string> HostOfWebhook(const std::string& url);

// Posts JSON, and follows no redirect. UNAVAILABLE where another try may do.
absl::Status PostToWebhook(const std::string& url, const std::string& body);

}  // namespace benchlane::server
