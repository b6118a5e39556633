#pragma once

#include <string>
#include <vector>

#include "benchlane/v1/tracking.pb.h"
#include "db/sqlite.h"

namespace benchlane::db {

// As in ChangeWebhookRequest.
struct WebhookTarget {
  std::string url;
  std::string kind;
  std::string secret;
};

void PutWebhook(Connection& c, const std::string& name, const WebhookTarget& target);
// Its alerts go with it.
void DeleteWebhook(Connection& c, const std::string& name);
// Its address is empty if there is none of that name.
WebhookTarget GetWebhook(Connection& c, const std::string& name);
// By name. Each `host` holds the whole address.
std::vector<v1::Webhook> ListWebhooks(Connection& c);

// For each of the named webhooks that exists, or for all if none is named. Returns for how many.
int QueueAlert(Connection& c, const google::protobuf::RepeatedPtrField<std::string>& webhooks,
               const std::string& body, int64_t now);

struct Alert {
  int64_t id = 0;
  std::string webhook;
  WebhookTarget target;
  std::string body;
  int tries = 0;
};
std::vector<Alert> WaitingAlerts(Connection& c);

// With no error it was delivered; with one it waits, unless that try was the last.
void NoteDelivery(Connection& c, int64_t id, int tries, const std::string& error, bool last);

}  // namespace benchlane::db
