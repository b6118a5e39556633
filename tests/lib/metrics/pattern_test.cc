#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "lib/metrics/limits.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kAfterX[] = "x: {after: 'x:'}";
constexpr char kRegexX[] = R"(x: {regex: 'x: (\S+)'})";

TEST(Pattern, ReadsEverySpellingOfANumber) {
  const std::vector<std::pair<std::string, double>> spellings = {{"12", 12},
                                                                 {"0", 0},
                                                                 {"0.0", 0},
                                                                 {"-1.5", -1.5},
                                                                 {"+2", 2},
                                                                 {".5", 0.5},
                                                                 {"5.", 5},
                                                                 {"1.2e-05", 1.2e-05},
                                                                 {"1.1E+01", 11},
                                                                 {"1.e-05", 1e-05},
                                                                 {"inf", INFINITY},
                                                                 {"-Infinity", -INFINITY},
                                                                 {"1.5, lr", 1.5},
                                                                 {"1,234.5", 1234.5},
                                                                 {"1,234,567", 1234567},
                                                                 {"95%", 95},
                                                                 {"1e999", INFINITY},
                                                                 {"0.25}", 0.25}};
  for (const auto& [text, value] : spellings) {
    EXPECT_EQ(OnlyValue(Read(kAfterX, "x: " + text)), value) << text;
    EXPECT_EQ(OnlyValue(Read(kRegexX, "x: " + text)), value) << text;
  }
  EXPECT_TRUE(std::isnan(OnlyValue(Read(kAfterX, "x: -nan, y"))));
  EXPECT_EQ(OnlyValue(Read(kAfterX, "x:12.5ms")), 12.5);
  EXPECT_EQ(OnlyValue(Read(kAfterX, "x: 1.5,2.5")), 1.5);
  EXPECT_EQ(OnlyValue(Read(kAfterX, "'x: '0.5'")), 0.5);
}

TEST(Pattern, ReportsDigitsWhoseValueWouldBeAGuess) {
  for (const std::string text : {"1,234", "12,5", "1.234,5", "1,23,456.7", "0:00:52", "1_000",
                                 "1'234", "1.2k", "1m30s", "0x1f", "0xff", "1.2.3", "1.2e-"}) {
    EXPECT_THAT(OnlyProblem(Read(kAfterX, "x: 1\nx: " + text)),
                HasSubstr("line 2 of the log: \"" + text + "\" is not a plain number"));
  }
}

TEST(Pattern, ReportsAUnitThatChanges) {
  EXPECT_THAT(OnlyProblem(Read(kAfterX, "x: 950ms\nx: 1.2s\n")), HasSubstr(R"("ms" to "s")"));
}

TEST(Pattern, AfterMatchesWholeWordsWithANumber) {
  EXPECT_THAT(StepsOf(Read("ips: {after: 'ips:'}",
                           "avg_ips: 1\nips: None\nips: 10.0.0.1,10.0.0.2\nips: info\n"
                           "avg_ips: 2 ips: 3\nips: None ips: 4\n"),
                      "ips"),
              ElementsAre(3, 4));
  EXPECT_THAT(StepsOf(Read("top: {after: top}", "top5 9\ntop 1\ntop=2\ntop: 3\n"), "top"),
              ElementsAre(1, 2, 3));
  EXPECT_THAT(OnlyProblem(Read(kAfterX, "\nx: tensor(0.5)")),
              HasSubstr("on line 2 it is followed by \"tensor(0.5)\""));
}

TEST(Pattern, TakesALinesFirstValueAndSaysSo) {
  const MetricSet reading = Read(kAfterX, "x: 1 x: 2\nx: 3\n");
  EXPECT_EQ(OnlyValue(reading), 2);
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("line 1 of the log holds several values")));
}

TEST(Pattern, ReportsAGroupThatIsNotTheWholeNumber) {
  EXPECT_THAT(OnlyProblem(Read(kRegexX, "x: 1\nx: None")), HasSubstr("holds \"None\""));
  EXPECT_THAT(OnlyProblem(Read(kRegexX, "x: 12ms")), HasSubstr("holds \"12ms\""));
  EXPECT_THAT(OnlyProblem(Read("x: {regex: 'x(1)?'}", "x")), HasSubstr("holds \"\""));
  for (const std::string text : {"1.2e-05", "1,234.5", "1,234"}) {
    EXPECT_THAT(OnlyProblem(Read(R"(x: {regex: 'x: ([\d.]+)'})", "x: " + text)),
                HasSubstr("of \"" + text));
    EXPECT_THAT(OnlyProblem(Read(R"(x: {regex: '([\d.]+) ms'})", "in " + text + " ms")),
                HasSubstr("of \"" + text));
  }
  EXPECT_THAT(OnlyProblem(Read(R"(x: {regex: '.*(\d+) ms'})", "25 ms")), HasSubstr("only \"5\""));
  EXPECT_EQ(OnlyValue(Read(R"(x: {regex: '^\d+,(\d+),'})", "1,234,5")), 234);
}

TEST(Lines, NoiseAndChunkBordersChangeNothing) {
  const std::vector<std::string> ends = {"\n", "\r\n", "\r", "\n\n", "\x1b[0m\n", "\x1b\n"};
  const std::vector<std::string> noise = {"",         "\0\0"s,  "word\0"s,       "\xff\xfe ",
                                          "\x1b[32m", "\x1b(B", "\x1b]0;x: 9\a", "\x1b]8;;u\x1b\\"};
  const auto rules = JobRules(R"(metrics: {a: {after: 'x:'}, b: {regex: '^.*x: (\S+)$'}})");
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string log;
    std::vector<double> written;
    for (int line = 0; line < 10; ++line) {
      written.push_back(
          std::ldexp(static_cast<int>(random()), static_cast<int>(random() % 80) - 60));
      log += noise[random() % noise.size()] + absl::StrFormat("x: \x1b[1m%.17g", written.back()) +
             ends[random() % ends.size()];
    }
    const MetricSet reading = Must(ReadMetrics(rules, {Bytes(log, 1 + random() % 20)}));
    ASSERT_EQ(StepsOf(reading, "a"), written) << ProblemsOf(reading);
    ASSERT_EQ(StepsOf(reading, "b"), written) << ProblemsOf(reading);
  }
}

TEST(Lines, AValueNearTheLineLimitIsReadWholeAndOnce) {
  const auto rules = JobRules("metrics: {x: {after: 'x:'}}");
  for (const size_t border :
       {kMaxLineBytes, kMaxLineBytes - kLineOverlapBytes / 2, kMaxLineBytes - kLineOverlapBytes}) {
    for (size_t back = 0; back < 18; ++back) {
      const std::string log = std::string(border - back, '.') + "max: 7 x: 1234.5 " +
                              std::string(kLineOverlapBytes * 2, '.') + "\nx: 1";
      const MetricSet reading = Must(ReadMetrics(rules, {Bytes(log)}));
      ASSERT_THAT(StepsOf(reading, "x"), ElementsAre(1234.5, 1));
      ASSERT_THAT(reading.notes, testing::IsEmpty());
    }
  }
}

TEST(Lines, WhatALongLineMakesUncertainIsReported) {
  const std::string filler(kMaxLineBytes, '0');
  EXPECT_THAT(OnlyProblem(Read(kAfterX, "x: " + filler + "5")), HasSubstr("limit cuts the value"));
  EXPECT_THAT(OnlyProblem(Read(kRegexX, filler + " x: 5")), HasSubstr("too long for a regex"));
  const MetricSet reading = Read(kRegexX, filler + "0\nx: 5");
  EXPECT_EQ(OnlyValue(reading), 5);
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("line 1 of the log is over 1 MiB")));
}

}  // namespace
}  // namespace benchlane::metrics
