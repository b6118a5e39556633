#include "db/alerts.h"

#include <algorithm>

namespace benchlane::db {

void PutWebhook(Connection& c, const std::string& name, const WebhookTarget& target) {
  c.Exec(
      "INSERT INTO webhooks VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
      "SET url = excluded.url, kind = excluded.kind, secret = excluded.secret",
      name, target.url, target.kind, target.secret);
}

void DeleteWebhook(Connection& c, const std::string& name) {
  c.Exec("DELETE FROM webhooks WHERE name = ?", name);
}

WebhookTarget GetWebhook(Connection& c, const std::string& name) {
  Rows row = c.Query("SELECT url, kind, secret FROM webhooks WHERE name = ?", name);
  if (!row.Next()) return {};
  return {row.Text(), row.Text(), row.Text()};
}

std::vector<v1::Webhook> ListWebhooks(Connection& c) {
  std::vector<v1::Webhook> webhooks;
  Rows row = c.Query(
      "SELECT w.name, w.url, a.state, a.created_at, a.error FROM webhooks w LEFT JOIN alerts a "
      "ON a.id = (SELECT max(id) FROM alerts WHERE webhook = w.name) ORDER BY w.name");
  while (row.Next()) {
    v1::Webhook& webhook = webhooks.emplace_back();
    webhook.set_name(row.Text());
    webhook.set_host(row.Text());
    webhook.set_last_state(row.Text());
    webhook.set_last_at_ms(row.Int());
    webhook.set_last_error(row.Text());
  }
  return webhooks;
}

int QueueAlert(Connection& c, const google::protobuf::RepeatedPtrField<std::string>& webhooks,
               const std::string& body, int64_t now) {
  int queued = 0;
  for (const v1::Webhook& webhook : ListWebhooks(c)) {
    if (!webhooks.empty() && std::ranges::count(webhooks, webhook.name()) == 0) continue;
    c.Exec("INSERT INTO alerts (webhook, body, created_at) VALUES (?, ?, ?)", webhook.name(), body,
           now);
    ++queued;
  }
  return queued;
}

std::vector<Alert> WaitingAlerts(Connection& c) {
  std::vector<Alert> alerts;
  Rows row = c.Query(
      "SELECT a.id, w.name, w.url, w.kind, w.secret, a.body, a.tries FROM alerts a JOIN webhooks w "
      "ON w.name = a.webhook WHERE a.state = 'waiting' ORDER BY a.id");
  while (row.Next())
    alerts.push_back(
        {row.Int(), row.Text(), {row.Text(), row.Text(), row.Text()}, row.Text(), row.As<int>()});
  return alerts;
}

void NoteDelivery(Connection& c, int64_t id, int tries, const std::string& error, bool last) {
  const absl::string_view state = error.empty() ? "delivered" : last ? "failed" : "waiting";
  c.Exec("UPDATE alerts SET tries = ?, state = ?, error = ? WHERE id = ?", tries, state, error, id);
}

}  // namespace benchlane::db
