#include <iostream>

#include "absl/strings/ascii.h"
#include "benchlane/v1/tracking.grpc.pb.h"
#include "client/commands/command.h"
#include "client/print/labels.h"
#include "client/print/model_json.h"
#include "lib/base/process.h"

namespace benchlane::client {
namespace {

struct WebhookOptions {
  v1::ChangeWebhookRequest::Change change{};
  const char* done = "";
  std::string name;
  std::string url;
  std::string kind;
  std::string secret;
  Format format = Format::kTable;
};

Json WebhookJson(const v1::Webhook& webhook) {
  return {{"name", webhook.name()},
          {"host", webhook.host()},
          {"last_alert_at", TimeJson(webhook.last_at_ms())},
          {"last_state", TextJson(webhook.last_state())},
          {"last_error", TextJson(webhook.last_error())}};
}

absl::StatusOr<int> WebhookListCommand(const WebhookOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(
      const v1::ListWebhooksResponse all,
      session.Call(&v1::TrackingService::Stub::ListWebhooks, v1::ListWebhooksRequest()));
  Listing listing{.example = WebhookJson({}),
                  .table = {{"name", "host", "last alert", "state", "error"}}};
  for (const v1::Webhook& each : all.webhooks()) {
    listing.records.push_back(WebhookJson(each));
    listing.table.rows.push_back({each.name(), each.host(), FormatTime(each.last_at_ms()),
                                  each.last_state(), each.last_error()});
  }
  if (all.webhooks().empty() && IsForPeople(options.format)) {
    Say("there is no webhook; an admin adds one with: benchlane webhook add NAME URL");
  }
  return PrintAndSucceed(Render(listing, options.format));
}

absl::StatusOr<int> WebhookChangeCommand(const WebhookOptions& options) {
  std::string url = options.url;
  if (url == "-") std::getline(std::cin, url);
  const std::string secret = GetEnv(options.secret.c_str());
  // The message does not repeat it, since it may be the secret itself.
  if (!options.secret.empty() && secret.empty())
    return Invalid("--secret takes the name of a variable that your shell exports");
  ASSIGN_OR_RETURN(Session session, Session::Open());
  v1::ChangeWebhookRequest request;
  request.set_kind(options.kind);
  request.set_secret(ToUtf8(absl::StripAsciiWhitespace(secret)));
  request.set_change(options.change);
  request.set_name(ToUtf8(options.name));
  request.set_url(ToUtf8(absl::StripAsciiWhitespace(url)));
  session.NeverRepeat();
  RETURN_IF_ERROR(session.Call(&v1::TrackingService::Stub::ChangeWebhook, request).status());
  Say("webhook ", options.name, options.done);
  return 0;
}

}  // namespace

void AddWebhook(CommandLine& line) {
  auto added =
      line.Add("webhook", "Show and set where schedules send their alerts", WebhookListCommand);
  CLI::App& webhook = added.first;
  AddFormatFlag(webhook, added.second.format);
  auto [list, listing] =
      line.Add(webhook, "list", "List them, with their latest alerts", WebhookListCommand);
  AddFormatFlag(list, listing.format);
  const auto add_change = line.ChangeAdder(webhook, WebhookChangeCommand, "What schedules call it");
  using Request = v1::ChangeWebhookRequest;
  auto [add, options] =
      add_change("add", "Add one, or give it a new address (admin)",
                 {Request::CHANGE_SET, " is set; `benchlane webhook test` tries it"});
  add.add_option("URL", options.url, "Its address, or - to read that from standard input")
      ->required()
      ->type_name("");
  add.add_option("--kind", options.kind, "Whose messages it takes; by default its host decides")
      ->check(CLI::IsMember({"slack", "feishu", "dingtalk", "wecom"}));
  add.add_option("--secret", options.secret, "Sign messages with the secret in this variable")
      ->type_name("NAME");
  add_change("remove", "Forget one (admin)", {Request::CHANGE_REMOVE, " was removed"});
  add_change("test", "Send it a message now (admin)", {Request::CHANGE_TEST, " took the message"});
}

}  // namespace benchlane::client
