#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "db/alerts.h"
#include "lib/http/request.h"

// Each chat service's way to be sent an alert. No error here repeats more of an address than its
// host, since the rest is a secret.
namespace benchlane::server {

// The host of an https or http address.
absl::StatusOr<std::string> HostOfWebhook(const std::string& url);

absl::Status CheckWebhook(const db::WebhookTarget& target);

// `alert` is a body of messages.h. A signature holds only near `now`.
http::Request RequestOfAlert(const db::WebhookTarget& target, const std::string& alert,
                             absl::Time now);

// UNAVAILABLE where another try may do.
absl::Status PostToWebhook(const db::WebhookTarget& target, const std::string& alert);

}  // namespace benchlane::server
