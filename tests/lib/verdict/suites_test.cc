#include <random>

#include "lib/metrics/doubts.h"
#include "tests/lib/verdict/measuring.h"

namespace benchlane::verdict {
namespace {

using Outcome = v1::GateResult;

constexpr char kGatedSuite[] =
    "repeat: 6 gated_comparisons: 1 metrics {name: 'time' better: BETTER_LOWER}";

v1::Result Benchmark(const std::string& variant, const std::string& name,
                     const std::vector<double>& values) {
  v1::Result result = ResultOf(variant, "time", values);
  metrics::AppendLabels({{metrics::kBenchmark, name}}, *result.mutable_labels());
  return result;
}

// Each side of "x" is measured, absent, failed or skipped, beside a benchmark that stands still.
v1::Judgement JudgeSides(const std::string& baseline, const std::string& side) {
  std::vector<v1::Result> results = Timed(1);
  AddPair("time", 1, results, {{metrics::kBenchmark, "still"}});
  for (const auto& [variant, state] : {std::pair("a", baseline), std::pair("b", side)}) {
    if (state == "absent") continue;
    std::vector<double> values = Near(100, variant[0]);
    if (state == "sometimes") values.pop_back();
    if (state == "failed") std::ranges::fill(values, NAN);
    if (state == "flaky" || state == "skipped") values[2] = NAN;
    v1::Result& result = results.emplace_back(Benchmark(variant, "x", values));
    if (!std::isnan(values[2])) continue;
    metrics::AddDoubt(
        metrics::MakeDoubt(state != "skipped" ? v1::Doubt::KIND_FAILED : v1::Doubt::KIND_SKIPPED,
                           state),
        result);
  }
  return JudgeCase(CaseWith(kGatedSuite), results);
}

TEST(Suites, OnlyABenchmarkThatNewlyFailsClosesTheGateAndWhatIsLostIsNamed) {
  for (const auto& [baseline, side, tally, outcome] :
       {std::tuple("measured", "failed", "1 newly failed, 1 unchanged", Outcome::OUTCOME_CLOSED),
        {"absent", "failed", "1 newly failed, 1 unchanged", Outcome::OUTCOME_CLOSED},
        {"skipped", "failed", "1 newly failed, 1 unchanged", Outcome::OUTCOME_CLOSED},
        {"failed", "failed", "1 failed before, 1 unchanged", Outcome::OUTCOME_OPEN},
        {"failed", "measured", "1 failed before, 1 unchanged", Outcome::OUTCOME_OPEN},
        {"measured", "flaky", "1 newly failed, 1 unchanged", Outcome::OUTCOME_CLOSED},
        {"flaky", "failed", "1 missing, 1 unchanged", Outcome::OUTCOME_UNSURE},
        {"flaky", "measured", "1 missing, 1 unchanged", Outcome::OUTCOME_UNSURE},
        {"absent", "measured", "1 new, 1 unchanged", Outcome::OUTCOME_OPEN},
        {"measured", "absent", "1 gone (x), 1 unchanged", Outcome::OUTCOME_OPEN},
        {"measured", "skipped", "1 skipped (x), 1 unchanged", Outcome::OUTCOME_OPEN},
        {"skipped", "skipped", "1 skipped, 1 unchanged", Outcome::OUTCOME_OPEN},
        {"measured", "sometimes", "1 failed, 1 unchanged", Outcome::OUTCOME_FAILED},
        {"absent", "sometimes", "1 failed, 1 unchanged", Outcome::OUTCOME_FAILED}}) {
    const v1::Judgement judgement = JudgeSides(baseline, side);
    EXPECT_EQ(Tally(judgement), tally) << baseline << " " << side;
    EXPECT_EQ(judgement.gate().outcome(), outcome) << baseline << " " << side;
  }
}

TEST(Suites, AGateCannotOpenOnBenchmarksThatWereAllRenamed) {
  const v1::Judgement judgement = JudgeCase(
      CaseWith(kGatedSuite), {Benchmark("a", "x", Near(1, 0)), Benchmark("b", "y", Near(2, 0))});
  EXPECT_EQ(judgement.gate().outcome(), Outcome::OUTCOME_UNABLE);
}

TEST(Suites, ABenchmarkThatIsStillThereIsNeverGone) {
  const auto outcome = [](const std::string& before, const std::string& after, const char* metric) {
    std::vector<v1::Result> results = {Benchmark("a", before, Near(1, 0)),
                                       Benchmark("b", after, Near(3, 0))};
    results[1].set_metric(metric);
    AddPair("time", 1, results, {{metrics::kBenchmark, "still"}});
    return JudgeCase(CaseWith(kGatedSuite), results).gate().outcome();
  };
  EXPECT_EQ(outcome("b", "b [x]", "time"), Outcome::OUTCOME_UNSURE);
  EXPECT_EQ(outcome("b #2", "b", "time"), Outcome::OUTCOME_UNSURE);
  EXPECT_EQ(outcome("b", "bc", "time"), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome("b", "b", "memory"), Outcome::OUTCOME_CLOSED);
}

TEST(Suites, ABenchmarkCountsOnceByItsWorstMetric) {
  std::vector<v1::Result> results;
  for (const auto& [name, time, cpu] :
       {std::tuple("x", 0.5, 1.5), {"y", 1.0, 0.5}, {"z", 1.0, 1.0}}) {
    AddPair("time", time, results, {{metrics::kBenchmark, name}});
    AddPair("cpu_time", cpu, results, {{metrics::kBenchmark, name}});
  }
  EXPECT_EQ(
      Tally(JudgeCase(CaseWith("repeat: 6 compare {metrics: ['time', 'cpu_time']}"), results)),
      "1 slower, 1 faster, 1 unchanged");
}

TEST(Suites, FilteredPairsMustMatchRunByRun) {
  std::vector<v1::Result> results = Timed(1);
  AddPair("time", 1, results, {{metrics::kBenchmark, "x"}});
  for (const int side : {2, 3}) {
    AddSample(100, results[side]);
    results[side].mutable_samples(6)->set_repeat(9);
  }
  EXPECT_THAT(Spell(JudgeCase(CaseWith(kGatedSuite), results)),
              testing::ElementsAre("time x same"));
  results[3].mutable_samples(6)->set_repeat(10);
  EXPECT_THAT(Spell(JudgeCase(CaseWith(kGatedSuite), results)),
              testing::ElementsAre("time x failed"));
}

// Every benchmark lies on the tolerance's edge, where a false alarm is likeliest, and each is run
// for as long as the stopping rule asks for it.
TEST(Suites, TheErrorRateHoldsForTheWholeSuiteWithAGateOrWithout) {
  std::mt19937 random(21);
  std::normal_distribution<double> noise(0, 0.01);
  constexpr int kSuites = 40, kBenchmarks = 20, kMostPairs = 16;
  for (const char* gate : {"", "gated_comparisons: 1"}) {
    const v1::Case item = CaseWith(absl::StrCat(
        "repeat: 16 auto_repeat {min: 5 max: 16} metrics {name: 'time' better: BETTER_LOWER} ",
        gate));
    int alarms = 0;
    for (int suite = 0; suite < kSuites; ++suite) {
      std::vector<v1::Result> results;
      results.reserve(size_t{2} * kBenchmarks);
      for (int i = 0; i < 2 * kBenchmarks; ++i)
        results.push_back(Benchmark(i % 2 == 0 ? "a" : "b", absl::StrCat(i / 2), {}));
      Standing standing;
      for (int pair = 0; pair < kMostPairs && !standing.has_enough; ++pair) {
        for (int i = 0; i < 2 * kBenchmarks; ++i) {
          if (pair < 5 || standing.undecided.contains(absl::StrCat(i / 2)))
            AddSample((i % 2 == 0 ? 1 : 1.02) * std::exp(noise(random)), results[i]);
        }
        if (pair >= 4) standing = WeighStanding(item.spec(), results, kMostPairs - pair - 1);
      }
      const v1::Judgement judgement = JudgeCase(item, results);
      EXPECT_DOUBLE_EQ(judgement.rows(0).confidence(), 1 - 0.05 / kBenchmarks);
      alarms +=
          std::ranges::count(judgement.rows(), v1::VERDICT_WORSE, &v1::VerdictRow::verdict) > 0;
    }
    EXPECT_LE(alarms, kSuites / 20) << gate;
  }
}

}  // namespace
}  // namespace benchlane::verdict
