#include "client/ui/http/message.h"
#include "lib/http/request.h"
#include "tests/support/testing.h"

namespace benchlane::client::ui {
namespace {

TEST(Query, EveryByteSurvivesAnAddress) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(Query("a=1&name=" + http::PercentEncoded(bytes) + "&b").Bytes("name"), bytes);
}

TEST(Query, WhatIsNoEscapeStaysAsItIs) {
  const Query query("a=x+y%20z=&b=%zz%4&c=%ff&&d");
  EXPECT_EQ(query.Text("a"), "x y z=");
  EXPECT_EQ(query.Text("b"), "%zz%4");
  EXPECT_EQ(query.Text("c"), "?");
  EXPECT_TRUE(query.Has("d"));
  EXPECT_FALSE(query.Has(""));
}

TEST(Query, ANumberIsWholeAndWithinItsBounds) {
  const Query query("good=12&negative=-1&huge=99999999999999999999&empty=");
  EXPECT_EQ(Must(query.Number("good")), 12);
  EXPECT_EQ(Must(query.Number("absent", 5)), 5);
  EXPECT_FALSE(query.Number("good", 0, 11).ok());
  for (const char* name : {"negative", "huge", "empty", "absent"}) {
    EXPECT_THAT(ErrorOf(query.Number(name)), testing::HasSubstr("must be a whole number"));
  }
}

}  // namespace
}  // namespace benchlane::client::ui
