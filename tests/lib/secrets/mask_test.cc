#include "lib/secrets/mask.h"

#include <fcntl.h>

#include <random>

#include "tests/support/testing.h"

namespace benchlane::secrets {
namespace {

Mask MaskOf(const std::vector<std::string>& values) {
  google::protobuf::RepeatedPtrField<v1::Binding> secrets;
  for (const std::string& value : values) secrets.Add()->set_value(value);
  return Mask(secrets);
}

std::string Masked(const std::vector<std::string>& values, std::string text) {
  MaskOf(values).Apply(text);
  return text;
}

TEST(Mask, HidesEachSpellingAndNothingElse) {
  EXPECT_EQ(Masked({"abcdefgh"}, "abcdefg abcdefgh!"), "abcdefg ********!");
  EXPECT_EQ(Masked({"abcdefgh\r\n"}, "=abcdefgh;"), "=********;");
  EXPECT_EQ(Masked({"abcdefgh", "efghijkl"}, "-abcdefghijkl-"), "-************-");
  EXPECT_EQ(Masked({"a/b c\"d'e"}, R"(a%2Fb%20c%22d%27e a/b c\"d'e a/b c"d'\''e)"),
            "***************** ********** ************");
  EXPECT_EQ(Masked({"caf\xc3\xa9 \tnoir"}, R"(caf\u00e9 \tnoir,caf%C3%A9+%09noir)"),
            "****************,*****************");
  EXPECT_EQ(Masked({"{\nfirst line\nsecond line\n}"}, "{ second line }"), "{ *********** }");
}

TEST(Mask, AGrowingFileReadsTheSameHoweverItIsCut) {
  const TempFolder folder;
  std::mt19937 random(1);
  const std::vector<std::string> values = {"abababab", "aabbaabbaa", "abababbb"};
  const Mask mask = MaskOf(values);
  for (int round = 0; round < 200; ++round) {
    std::string whole;
    while (whole.size() < 150)
      whole += values[random() % 3].substr(0, 1 + random() % 10) + (random() % 3 == 0 ? " " : "");
    const Fd file = Must(OpenFile(folder.Write("log", ""), O_RDWR));
    std::string sent;
    bool hid = false;
    for (int64_t size = 0; size < std::ssize(whole);) {
      const std::string piece = whole.substr(size, 1 + random() % 12);
      ASSERT_OK(WriteAll(file.get(), piece));
      size += std::ssize(piece);
      const int64_t settled = Must(mask.SettledSize(file.get(), size));
      ASSERT_GT(settled, size - 10);
      ASSERT_GE(settled, std::ssize(sent));
      sent += Must(mask.Read(file.get(), std::ssize(sent), settled - sent.size(), hid));
    }
    sent += Must(mask.Read(file.get(), std::ssize(sent), whole.size(), hid));
    ASSERT_EQ(sent, Masked(values, whole));
    EXPECT_EQ(hid, sent != whole);
  }
}

}  // namespace
}  // namespace benchlane::secrets
