#include "server/alerts/webhook.h"

#include <nlohmann/json.hpp>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/base/text.h"
#include "server/alerts/messages.h"

namespace benchlane::server {
namespace {

constexpr absl::Time kSignedAt = absl::FromUnixSeconds(1599360473);

TEST(Webhook, SignsForFeishuInTheBodyAndInSeconds) {
  const std::string url = "https://open.feishu.cn/open-apis/bot/v2/hook/x";
  const http::Request request = RequestOfAlert({url, "", "demo"}, AlertOfTest("kim"), kSignedAt);
  const auto body = nlohmann::json::parse(request.json);
  EXPECT_EQ(request.url, url);
  EXPECT_EQ(body["timestamp"], "1599360473");
  EXPECT_EQ(body["sign"], "l1N0gAcBjdwBvGm1xMjOF0XSyaLRpR7tuO5dHfhAYc8=");
}

TEST(Webhook, SignsForDingTalkInTheAddressAndInMilliseconds) {
  const std::string url = "https://OAPI.dingtalk.com:443/robot/send?access_token=x";
  EXPECT_EQ(RequestOfAlert({url, "", "demo"}, AlertOfTest("kim"), kSignedAt).url,
            url + "&timestamp=1599360473000&sign=eblRZvilBzXa6Ce18IeBM4pMy1rYNWKicaCg6VMwQe0%3D");
}

TEST(Webhook, ALongTextIsCutBetweenCharactersAndKeepsItsLastLine) {
  v1::Job job;
  job.set_id(7);
  std::string reason = "<at user_id=\"all\"> & ";
  for (int i = 0; i < 20'000; ++i) reason += i % 2 == 0 ? "慢" : "\"";
  const std::string alert = AlertOfFailure(job, reason);
  const auto wecom = nlohmann::json::parse(
      RequestOfAlert({"https://qyapi.weixin.qq.com/x"}, alert, kSignedAt).json);
  const std::string text = wecom["text"]["content"];
  EXPECT_LE(text.size(), 2048);
  EXPECT_TRUE(IsUtf8(text));
  EXPECT_THAT(text, testing::AllOf(testing::StartsWith("benchlane"),
                                   testing::HasSubstr("‹at user_id=\"all\"› & "),
                                   testing::EndsWith("...\nMore: benchlane status 7")));
  EXPECT_LE(RequestOfAlert({"https://open.larksuite.com/x"}, alert, kSignedAt).json.size(), 20'000);
  EXPECT_EQ(RequestOfAlert({"https://hooks.slack.com/x"}, alert, kSignedAt).json, alert);
}

}  // namespace
}  // namespace benchlane::server
