#include "lib/base/text.h"

#include "tests/support/testing.h"

namespace benchlane {
namespace {

TEST(Printable, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(Printable("a\x1b[2J\r\n\t\x7f"), R"(a\x1b[2J\x0d\n\t\x7f)");
  EXPECT_EQ(Printable("\xc2\x9bK"), "\\u009bK");
  EXPECT_EQ(Printable(std::string("a\0b", 3)), R"(a\x00b)");
  EXPECT_EQ(Printable("\x9b µs 吞吐 \xc2"), "? µs 吞吐 ?");
}

TEST(Shorten, StaysWithinTheLimitAndCutsNoCharacter) {
  EXPECT_EQ(Shorten("abcdef", 6), "abcdef");
  EXPECT_EQ(Shorten("abcdefg", 6), "abc...");
  EXPECT_EQ(Shorten("吞吐吞吐", 8), "吞...");
  EXPECT_EQ(Shorten("abcdef", 2), "..");
  EXPECT_EQ(Shorten("abcdef", 0), "");
}

TEST(ParseSpan, AddsUpItsParts) {
  for (const auto& [text, ms] : std::map<std::string, int64_t>{{"0", 0},
                                                               {"250ms", 250},
                                                               {".3s", 300},
                                                               {"10 mins", 600'000},
                                                               {"1.5H", 5'400'000},
                                                               {"1h 30m", 5'400'000},
                                                               {"2w1d", 1'296'000'000}}) {
    EXPECT_EQ(Must(ParseSpan(text)), absl::Milliseconds(ms)) << text;
  }
}

TEST(ParseSpan, RefusesWhatItWouldHaveToGuess) {
  for (const char* text :
       {"", "90", "1h30", "-5s", "1e3s", "1,5h", "h", "3 months", "1:30", "6M"}) {
    EXPECT_THAT(ErrorOf(ParseSpan(text)), testing::HasSubstr("is not a duration")) << text;
  }
  EXPECT_THAT(ErrorOf(ParseSpan("99999999999999999999w")), testing::HasSubstr("over 100 years"));
}

TEST(FormatSpan, CarriesWhenItRoundsUp) {
  EXPECT_EQ(FormatSpan(absl::Milliseconds(12'340)), "12.3s");
  EXPECT_EQ(FormatSpan(absl::Milliseconds(59'990)), "1m00s");
  EXPECT_EQ(FormatSpan(absl::Milliseconds(3'599'600)), "1h00m");
  EXPECT_EQ(FormatSpan(absl::Hours(49)), "2d01h");
}

TEST(Text, WidthsAndValidityAreUnicodes) {
  EXPECT_EQ(DisplayWidth("a\u6a21\uff21e\u0301\u2588"), 7);
  EXPECT_EQ(ToUtf8("\xed\xa0\x80 \xc0\xaf \xe6\xa8"), "??? ?? ??");
  EXPECT_TRUE(IsUtf8(absl::string_view("\0\xf4\x8f\xbf\xbf", 5)));
}

}  // namespace
}  // namespace benchlane
