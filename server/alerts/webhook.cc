#include "server/alerts/webhook.h"

#include <openssl/hmac.h>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "re2/re2.h"

namespace benchlane::server {
namespace {

using ChatJson = nlohmann::ordered_json;

struct ChatService {
  absl::string_view kind;
  absl::string_view hosts[2];
  size_t most_text_bytes;
  // The answer's key that is 0 for a success, its key for the cause, and the code for "too often".
  const char* code_key;
  const char* message_key;
  int busy_code;
};

// The first two limit a whole request to 20 kB, and JSON's escapes can double a text.
constexpr ChatService kChatServices[] = {
    {"feishu", {"open.feishu.cn", "open.larksuite.com"}, 9000, "code", "msg", 11232},
    {"dingtalk", {"oapi.dingtalk.com"}, 9000, "errcode", "errmsg", 130101},
    {"wecom", {"qyapi.weixin.qq.com"}, 2048, "errcode", "errmsg", 45009}};

// Null for one that takes the alert as it is, as Slack does.
const ChatService* ServiceOf(const db::WebhookTarget& target) {
  const std::string host = absl::AsciiStrToLower(HostOfWebhook(target.url).value_or("?"));
  for (const ChatService& service : kChatServices) {
    if (target.kind.empty() ? std::ranges::count(service.hosts, host.substr(0, host.find(':'))) > 0
                            : target.kind == service.kind)
      return &service;
  }
  return nullptr;
}

std::string SignatureOf(const std::string& key, const std::string& message) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest, &size);
  return absl::Base64Escape({reinterpret_cast<const char*>(digest), size});
}

// A group may demand a keyword, so it begins with one. "<" would open a mention, and no service has
// an escape for it in plain text. The last line, which says where to find more, outlasts a cut.
std::string ChatText(const std::string& alert, size_t most_bytes) {
  std::string text =
      "benchlane: " + absl::StrReplaceAll(ChatJson::parse(alert).value("text", ""),
                                          {{"&amp;", "&"}, {"&lt;", "‹"}, {"&gt;", "›"}});
  if (text.size() <= most_bytes) return text;
  const std::string last = Shorten(text.substr(text.rfind('\n') + 1), 100);
  return absl::StrCat(Shorten(text, most_bytes - last.size() - 1), "\n", last);
}

}  // namespace

absl::StatusOr<std::string> HostOfWebhook(const std::string& url) {
  std::string host;
  if (url.size() <= 2000 && RE2::FullMatch(url, "[!-~]+") &&
      RE2::FullMatch(url, R"(https?://(?:[^/?#@]*@)?([\w.:\[\]-]+)(?:[/?#].*)?)", &host)) {
    return host;
  }
  return Invalid("a webhook's address starts with https:// or http://, and has no spaces");
}

absl::Status CheckWebhook(const db::WebhookTarget& target) {
  RETURN_IF_ERROR(HostOfWebhook(target.url).status());
  const ChatService* service = ServiceOf(target);
  if (service == nullptr && !target.kind.empty() && target.kind != "slack")
    return Invalid("a webhook's kind is slack, feishu, dingtalk or wecom");
  if (!target.secret.empty() && (service == nullptr || service->kind == "wecom"))
    return Invalid("only Feishu and DingTalk take a signature; leave out --secret, or give --kind");
  if (!RE2::FullMatch(target.secret, "[!-~]{0,500}"))
    return Invalid("a webhook's secret is at most 500 characters of ASCII, with no spaces");
  return absl::OkStatus();
}

http::Request RequestOfAlert(const db::WebhookTarget& target, const std::string& alert,
                             absl::Time now) {
  const ChatService* service = ServiceOf(target);
  if (service == nullptr) return {.method = "POST", .url = target.url, .json = alert};
  const std::string text = ChatText(alert, service->most_text_bytes);
  const bool feishu = service->kind == "feishu";
  ChatJson body = feishu ? ChatJson{{"msg_type", "text"}, {"content", {{"text", text}}}}
                         : ChatJson{{"msgtype", "text"}, {"text", {{"content", text}}}};
  std::string url = target.url.substr(0, target.url.find('#'));
  if (!target.secret.empty()) {
    const std::string time =
        absl::StrCat(feishu ? absl::ToUnixSeconds(now) : absl::ToUnixMillis(now));
    const std::string both = absl::StrCat(time, "\n", target.secret);
    if (feishu) {
      body.update({{"timestamp", time}, {"sign", SignatureOf(both, "")}});
    } else {
      absl::StrAppend(&url, absl::StrContains(url, '?') ? "&" : "?", "timestamp=", time,
                      "&sign=", http::PercentEncoded(SignatureOf(target.secret, both)));
    }
  }
  return {.method = "POST", .url = url, .json = body.dump()};
}

absl::Status PostToWebhook(const db::WebhookTarget& target, const std::string& alert) {
  ASSIGN_OR_RETURN(const http::Response response,
                   http::Send(RequestOfAlert(target, alert, absl::Now())));
  const ChatService* service = ServiceOf(target);
  if (service == nullptr) return response.Outcome();
  const ChatJson answer = ChatJson::parse(response.body, nullptr, false);
  if (!answer.contains(service->code_key) || !answer[service->code_key].is_number_integer()) {
    RETURN_IF_ERROR(response.Outcome());
    return Precondition("its answer is not that of ", service->kind);
  }
  const int64_t code = answer[service->code_key];
  if (code == 0) return response.Outcome();
  // Whoever may view the webhooks sees this, and a service may quote the key of its address.
  std::string cause = answer.value(service->message_key, ChatJson("")).dump();
  RE2::GlobalReplace(&cause, R"([\w-]{20,})", "...");
  const std::string error =
      absl::StrCat("it answered with error ", code, ": ", Shorten(cause, 200));
  return code == service->busy_code || code == -1 || absl::IsUnavailable(response.Outcome())
             ? absl::UnavailableError(error)
             : Precondition(error);
}

}  // namespace benchlane::server
