#include "lib/metrics/metrics.h"

#include <cmath>
#include <map>
#include <string>

#include "lib/metrics/limits.h"
#include "lib/stats/summary.h"
#include "tests/lib/metrics/reading.h"

namespace benchlane::metrics {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

MetricSet ReadX(const std::string& keys, const std::string& log, int devices = 1) {
  return Read("x: {after: x, " + keys + "}", log, {}, devices);
}

std::string CountTo(size_t last) {
  std::string log;
  for (size_t i = 1; i <= last; ++i) absl::StrAppend(&log, "x ", i, "\n");
  return log;
}

MetricSet ReadJson(const std::string& json, const std::string& metrics = "") {
  return Read(metrics, "", {{"metrics.json", json}});
}

TEST(Metrics, ReducesWhatIsLeftAfterSkip) {
  const std::map<std::string, double> expected = {
      {"mean", 4}, {"median", 3}, {"min", 1}, {"max", 9}, {"sum", 16}, {"first", 4}, {"last", 2}};
  for (const auto& [reduce, value] : expected) {
    const MetricSet reading = ReadX("skip: 1, reduce: " + reduce, "x 100\nx 4\nx 9\nx 1\nx 2\n");
    EXPECT_EQ(OnlyValue(reading), value) << reduce;
    EXPECT_THAT(StepsOf(reading, "x"), ElementsAre(100, 4, 9, 1, 2));
  }
}

TEST(Metrics, TrimsFiveOrATwentiethFromEachEnd) {
  EXPECT_EQ(OnlyValue(ReadX("reduce: trimmed_mean", CountTo(10) + "x 1e9")), 6);
  EXPECT_EQ(OnlyValue(ReadX("reduce: trimmed_mean", CountTo(118) + "x 1e9\nx 1e9\n")), 60.5);
  std::string outliers;
  for (int i = 0; i < 6; ++i) outliers += "x 1e9\n";
  EXPECT_EQ(OnlyValue(ReadX("reduce: trimmed_mean", CountTo(114) + outliers)), 60.5);
  EXPECT_GT(OnlyValue(ReadX("reduce: trimmed_mean", CountTo(113) + outliers)), 1e6);
}

TEST(Metrics, NoReductionDropsANan) {
  for (const std::string reduce : {"mean", "median", "trimmed_mean", "min", "max", "sum"}) {
    const std::string log = CountTo(9) + "x nan\n" + CountTo(9);
    EXPECT_TRUE(std::isnan(OnlyValue(ReadX("reduce: " + reduce, log)))) << reduce;
  }
}

TEST(Metrics, ScalesTheValueAndNotTheSteps) {
  const MetricSet reading =
      ReadX("scale: 0.5, per_device: true, unit: u, better: lower, across: max", "x 3", 8);
  ASSERT_EQ(OnlyValue(reading), 12);
  EXPECT_THAT(reading.metrics[0].steps, ElementsAre(3));
  EXPECT_EQ(reading.metrics[0].unit, "u");
  EXPECT_EQ(reading.metrics[0].better, v1::BETTER_LOWER);
  EXPECT_EQ(reading.metrics[0].across, v1::REDUCE_MAX);
}

TEST(Metrics, MissingValuesFailUnlessOptional) {
  EXPECT_EQ(OnlyProblem(ReadX("skip: 0", "y 1")),
            R"(metric "x": it never appears: the log has no number after "x")");
  EXPECT_THAT(OnlyProblem(ReadX("skip: 2", CountTo(2))),
              HasSubstr("found 2 values in the log, and needs 3"));
  EXPECT_THAT(OnlyProblem(ReadX("min_count: 3", CountTo(2))), HasSubstr("min_count needs 3"));
  EXPECT_EQ(OnlyValue(ReadX("min_count: 3, skip: 1", CountTo(3))), 2.5);
  EXPECT_EQ(OnlyProblem(ReadX("optional: true", "")), "");
  const MetricSet few = ReadX("optional: true, skip: 2", CountTo(2));
  EXPECT_EQ(OnlyProblem(few), "");
  EXPECT_THAT(few.notes, ElementsAre(HasSubstr("too few values")));
  EXPECT_THAT(OnlyProblem(ReadX("optional: true", "x 1,5")), HasSubstr("not a plain number"));
}

TEST(Metrics, PassingTheStepLimitIsAProblem) {
  const std::string log = CountTo(kMaxStepsPerMetric);
  EXPECT_EQ(OnlyValue(ReadX("reduce: last", log)), kMaxStepsPerMetric);
  EXPECT_THAT(OnlyProblem(ReadX("optional: true", log + "x 1")), HasSubstr("limit of 1000000"));
}

TEST(Metrics, SubtractsTheOtherMetricsFinalValue) {
  const std::string rules =
      "a: {after: a, minus: b}, b: {after: b, scale: 2, minus: c}, "
      "c: {after: c, hidden: true}";
  EXPECT_THAT(ValuesOf(Read(rules, "a 10 b 3 c 1")), ElementsAre(Pair("a", 5), Pair("b", 5)));
  EXPECT_THAT(OnlyProblem(Read(rules, "a 10 b 3")), HasSubstr("subtracts \"c\", which has no"));
}

TEST(Metrics, ReadsFilesOneByOneAndJoinsThem) {
  const std::map<std::string, std::string> files = {
      {"r0.log", "t 10\ne 1\nt 20"}, {"r1.log", "t 16\ne 9"}, {"other.txt", "t 1000"}};
  const MetricSet sum = Read("t: {after: t, from: '*.log', across_files: sum}", "t 5", files);
  EXPECT_EQ(OnlyValue(sum), 31);
  EXPECT_THAT(StepsOf(sum, "t"), ElementsAre(10, 20, 16));
  EXPECT_EQ(OnlyValue(Read("t: {after: t, from: '*.log', across_files: min, minus: e}, "
                           "e: {after: e, from: '*.log', across_files: min, hidden: true}",
                           "", files)),
            7);
  EXPECT_THAT(OnlyProblem(Read("e: {after: e, from: '*'}", "", files)),
              HasSubstr("\"other.txt\" has no number"));
  EXPECT_THAT(OnlyProblem(Read("e: {after: e, from: '*.csv'}", "", files)),
              HasSubstr("no returned file matches"));
}

TEST(Metrics, ReadsTheLogOnlyForARuleThatNeedsIt) {
  const RunOutput output{[](const ByteSink&) { return absl::DataLossError("gone"); }};
  const auto reading = ReadMetrics(JobRules("metrics: {wall_time: {better: lower}}"), output);
  EXPECT_EQ(OnlyProblem(Must(reading)), "");
  EXPECT_EQ(ErrorOf(ReadMetrics(JobRules("metrics: {x: {after: x}}"), output)), "gone");
}

TEST(MetricsJson, DeclaredKeysComeFirstAndTheRestInTheFilesOrder) {
  const MetricSet reading =
      ReadJson(R"({"z": [1, 2], "NaN \" Infinity": -Infinity, "n": [1, NaN], "d": [5, 7, 9]})",
               "d: {skip: 1, reduce: min}");
  EXPECT_THAT(reading.problems, IsEmpty());
  ASSERT_EQ(reading.metrics.size(), 4);
  EXPECT_EQ(reading.metrics[0].value, 7);
  EXPECT_EQ(reading.metrics[1].value, 1.5);
  EXPECT_EQ(reading.metrics[2].name, "NaN \" Infinity");
  EXPECT_EQ(reading.metrics[2].value, -INFINITY);
  EXPECT_TRUE(std::isnan(reading.metrics[3].value));
}

TEST(MetricsJson, JoinsTheValuesOfObjectsOnLinesOfTheirOwn) {
  EXPECT_THAT(ValuesOf(ReadJson("{\"a\": 1, \"b\": 7}\r\n\n{\"a\":\n[2, 6]}\n{}\n")),
              testing::UnorderedElementsAre(testing::Pair("a", 3), testing::Pair("b", 7)));
}

TEST(MetricsJson, NamesWhatIsWrong) {
  std::string many = "{";
  for (size_t i = 0; i < kMaxMetricsJsonKeys; ++i) absl::StrAppend(&many, "\"k", i, "\": 1,");
  const std::map<std::string, std::string> faults = {
      {"", "is not valid JSON"},
      {"{\"a\": 1,\n", "line 2"},
      {R"({"a": 1}{"a": 2})", "expected end of input"},
      {"{\"a\": 1}\n{\"a\": 2", "is not valid JSON"},
      {"{\"a\": 1}\n2", "follows an object"},
      {"[1]", "is not an object"},
      {"1", "is not an object"},
      {R"({"a": null})", R"(metric "a": metrics.json gives null)"},
      {R"({"a": "fast"})", "gives the text \"fast\""},
      {R"({"a": {"b": 1}})", "gives an object"},
      {R"({"a": [[1]]})", "gives a nested list"},
      {R"({"a": 1, "a": 2})", "twice"},
      {R"({"\u001b[2J": 1})", "printable"},
      {"{\"" + std::string(129, 'a') + "\": 1}", "1 to 128 bytes"},
      {R"({"wall_time": 1})", "benchlane measures it"},
      {many + "\"more\": 1}", "more than 1000 keys"},
      {std::string(kMaxMetricsJsonBytes + 1, ' '), "limit of 16 MiB"}};
  for (const auto& [json, fault] : faults)
    EXPECT_THAT(OnlyProblem(ReadJson(json)), HasSubstr(fault));
  EXPECT_THAT(ProblemsOf(ReadJson(R"({"x": 1})", "x: {after: x}")), HasSubstr("by a pattern"));
  EXPECT_THAT(OnlyProblem(ReadJson("{}", "x: {}")), HasSubstr("metrics.json has no value for it"));
}

TEST(Summary, GivesTheMedianAndTheSpread) {
  const stats::Summary summary =
      stats::Summarise({1e9 + 9, 1e9 + 1, 1e9 + 2}, v1::REDUCE_UNSPECIFIED);
  EXPECT_EQ(summary.value, 1e9 + 2);
  EXPECT_EQ(summary.min, 1e9 + 1);
  EXPECT_EQ(summary.max, 1e9 + 9);
  EXPECT_DOUBLE_EQ(summary.stddev.value_or(0), std::sqrt(19));
  EXPECT_EQ(stats::Summarise({9, 1, 2}, v1::REDUCE_MEAN).value, 4);
  EXPECT_FALSE(stats::Summarise({1}, v1::REDUCE_MAX).stddev.has_value());
}

TEST(Summary, OneNanMakesEveryFieldNan) {
  const stats::Summary summary = stats::Summarise({1, NAN, 2}, v1::REDUCE_MIN);
  for (const double field : {summary.value, summary.min, summary.max, summary.stddev.value_or(0)}) {
    EXPECT_TRUE(std::isnan(field));
  }
}

}  // namespace
}  // namespace benchlane::metrics
