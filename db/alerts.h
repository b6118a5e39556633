#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/tracking.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

void PutWebhook(Connection& c, const std::string& name, const std::string& url);
// Its alerts go with it.
void DeleteWebhook(Connection& c, const std::string& name);
// Empty if there is none of that name.
std::string WebhookUrl(Connection& c, const std::string& name);
// By name. Each `host` holds the whole address.
std::vector<v1::Webhook> ListWebhooks(Connection& c);

// For each of the named webhooks that exists, or for all if none is named. Returns for how many.
int QueueAlert(Connection& c, const google::protobuf::RepeatedPtrField<std::string>& webhooks,
               const std::string& body, int64_t now);

struct Alert {
  int64_t id = 0;
  std::string webhook;
  std::string url;
  std::string body;
  int tries = 0;
};
std::vector<Alert> WaitingAlerts(Connection& c);

// With no error it was delivered; with one it waits, unless that try was the last.
void NoteDelivery(Connection& c, int64_t id, int tries, const std::string& error, bool last);

}  // namespace benchlane::db
