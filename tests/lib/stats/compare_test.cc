#include "lib/stats/compare.h"

#include <cmath>
#include <limits>
#include <vector>

#include "lib/stats/margin.h"
#include "lib/stats/resolution.h"
#include "lib/verdict/gate.h"
#include "lib/verdict/tally.h"
#include "tests/lib/metrics/reading.h"
#include "tests/support/testing.h"

namespace benchlane::stats {
namespace {

using testing::HasSubstr;
using Values = std::vector<double>;

constexpr Question kSequential = {.sequential = true};

Values Faster() { return {100.3, 98.1, 101.7, 99.2, 102.9, 97.6, 100.4, 101.1}; }
Values Slower() { return {105.9, 104.2, 106.1, 103.3, 109.4, 102.8, 107.5, 104.9}; }

void ExpectRatio(const Comparison& comparison, double ratio, double low, double high) {
  EXPECT_NEAR(comparison.ratio, ratio, 1e-10);
  EXPECT_DOUBLE_EQ(comparison.ratio, comparison.variant / comparison.baseline);
  EXPECT_NEAR(comparison.interval.value_or(Interval{}).low, low, 1e-10);
  EXPECT_NEAR(comparison.interval.value_or(Interval{}).high, high, 1e-10);
}

std::string VerdictOnConstants(double baseline, double variant, size_t pairs,
                               const Question& question = {}) {
  return verdict::NameOf(
      Must(ComparePaired(Values(pairs, baseline), Values(pairs, variant), question)).verdict);
}

// The known values here come from Python's mpmath at 40 digits. It solved Lai's equation in its
// original form, 2 (1 - F(a) + a f(a)) = alpha, by bisection.
TEST(Compare, PairedIntervalsMatchKnownValues) {
  ExpectRatio(Must(ComparePaired(Faster(), Slower(), {})), 1.05336199094, 1.04353221984,
              1.06328435564);
  ExpectRatio(Must(ComparePaired(Faster(), Slower(), kSequential)), 1.05336199094, 1.03698685752,
              1.06999570527);
}

TEST(Compare, UnpairedIntervalsMatchKnownValues) {
  Values six = Slower();
  six.resize(6);
  ExpectRatio(Must(CompareUnpaired(Faster(), six, {})), 1.05104398685, 1.02471224046,
              1.07805237281);
  ExpectRatio(Must(CompareUnpaired(Faster(), six, kSequential)), 1.05104398685, 0.973758581608,
              1.13446339077);
}

TEST(Compare, MarginsMatchKnownValuesAtTheExtremes) {
  EXPECT_NEAR(FixedMargin(1, 5e-7), 1273239.54473, 1e-4);
  EXPECT_NEAR(FixedMargin(4, 5e-7), 58.8282969536, 1e-9);
  EXPECT_NEAR(SequentialMargin(5, 0.05), 4.44681305536, 1e-9);
  EXPECT_NEAR(SequentialMargin(10'000, 0.05), 4.06502301026, 1e-9);
  EXPECT_NEAR(SequentialMargin(14, 5e-7), 11.3948305403, 1e-9);
  EXPECT_NEAR(SequentialMargin(10'000, 5e-7), 6.34057955326, 1e-9);
}

TEST(Compare, ResolvesATinyChangeInManyPairsAtATinyAlpha) {
  Values baseline;
  Values variant;
  for (int i = 0; i < 10'000; ++i) {
    baseline.push_back(1e12 * (1 + 1e-6 * std::sin(i)));
    variant.push_back(1e12 * (1 + 1e-6 * std::cos(i)) * (1 + 1e-6));
  }
  const Question question = {.tolerance = 5e-7, .alpha = 5e-7, .sequential = true};
  EXPECT_EQ(Must(ComparePaired(baseline, variant, question)).verdict, v1::VERDICT_WORSE);
}

TEST(Compare, VerdictNeedsTheWholeIntervalInsideOrBeyondTheBand) {
  // The interval is 1.0435 to 1.0633, and 0.9405 to 0.9583 the other way round.
  const auto verdict = [](const Values& a, const Values& b, v1::Better better, double tolerance) {
    return verdict::NameOf(Must(ComparePaired(a, b, {better, tolerance})).verdict);
  };
  EXPECT_EQ(verdict(Faster(), Slower(), v1::BETTER_LOWER, 0.043), "worse");
  EXPECT_EQ(verdict(Faster(), Slower(), v1::BETTER_HIGHER, 0.043), "better");
  EXPECT_EQ(verdict(Faster(), Slower(), v1::BETTER_LOWER, 0.044), "inconclusive");
  EXPECT_EQ(verdict(Faster(), Slower(), v1::BETTER_LOWER, 0.063), "inconclusive");
  EXPECT_EQ(verdict(Faster(), Slower(), v1::BETTER_LOWER, 0.064), "same");
  EXPECT_EQ(verdict(Slower(), Faster(), v1::BETTER_LOWER, 0.041), "better");
  EXPECT_EQ(verdict(Slower(), Faster(), v1::BETTER_HIGHER, 0.041), "worse");
  EXPECT_EQ(verdict(Slower(), Faster(), v1::BETTER_LOWER, 0.042), "inconclusive");
  EXPECT_EQ(verdict(Slower(), Faster(), v1::BETTER_LOWER, 0.060), "same");
}

TEST(Compare, TooFewSamplesGiveARatioButNoInterval) {
  for (const Comparison& comparison :
       {Must(ComparePaired({100}, {200}, {})), Must(CompareUnpaired({100}, {200, 200}, {})),
        Must(ComparePaired({100, 101, 102, 103}, {200, 202, 204, 206}, kSequential))}) {
    EXPECT_NEAR(comparison.ratio, 2, 1e-12);
    EXPECT_FALSE(comparison.interval);
    EXPECT_EQ(comparison.verdict, v1::VERDICT_INCONCLUSIVE);
  }
  EXPECT_FALSE(Must(ComparePaired({100, 110}, {200, 190}, {.alpha = 5e-7})).interval);
}

TEST(Compare, NoiselessMetricsGetAVerdict) {
  Question question = {.better = v1::BETTER_HIGHER};
  EXPECT_EQ(VerdictOnConstants(100, 90, 5, question), "worse");
  EXPECT_EQ(VerdictOnConstants(100, 100, 5, question), "same");
  EXPECT_EQ(VerdictOnConstants(3.8965, 3.8965, 2, question), "same");
  EXPECT_EQ(Must(ComparePaired({100, 100}, {90, 90}, question)).baseline, 100);
  question.sequential = true;
  EXPECT_EQ(VerdictOnConstants(100, 90, 14, question), "inconclusive");
  EXPECT_EQ(VerdictOnConstants(100, 90, 15, question), "worse");
  EXPECT_EQ(VerdictOnConstants(100, 100, 15, question), "same");
  EXPECT_FALSE(Must(IsKnownWithin(Values(14, 100), 0.02)));
  EXPECT_TRUE(Must(IsKnownWithin(Values(15, 100), 0.02)));
}

TEST(Compare, NoCountOfTiesMakesUpForTooFewDigits) {
  EXPECT_EQ(VerdictOnConstants(0.21, 0.21, 1000), "inconclusive");
  EXPECT_EQ(VerdictOnConstants(3, 3, 1000), "inconclusive");
  EXPECT_EQ(VerdictOnConstants(1, 2, 1000), "inconclusive");
  EXPECT_EQ(VerdictOnConstants(10, 20, 5), "worse");
  EXPECT_FALSE(Must(IsKnownWithin(Values(1000, 3), 0.02)));
}

TEST(Compare, ARunsTickFollowsItsStepsThroughTheRule) {
  const auto tick = [](const std::string& rule, const std::string& log) {
    return metrics::Read("t: {after: t, " + rule + "}, u: {after: u, optional: true}", log, {}, 8)
        .metrics.at(0)
        .tick;
  };
  EXPECT_DOUBLE_EQ(tick("scale: 1000", "t 0.21"), 10);
  EXPECT_DOUBLE_EQ(tick("per_device: true", "t 1200"), 8);
  EXPECT_DOUBLE_EQ(tick("skip: 1", "t 0.123\nt -2.5e-7\nt 0"), 1e-8);
  EXPECT_DOUBLE_EQ(tick("reduce: mean", "t 0.06\nt 0.02\nt 0.02\nt 0.1"), 0.01);
  EXPECT_DOUBLE_EQ(tick("reduce: sum", "t 0.06\nt 0.02\nt 0.02\nt 0.1"), 0.04);
  EXPECT_DOUBLE_EQ(tick("reduce: mean", "t 0.06\nt 0.02\nt 0.03\nt 0.1"), 0.005);
  EXPECT_DOUBLE_EQ(tick("reduce: median", "t 0.06\nt 0.02\nt 0.03\nt 0.1"), 0.01);
  EXPECT_DOUBLE_EQ(tick("minus: u", "u 1700000000.123\nt 1700000005.456"), 0.002);
  EXPECT_EQ(tick("reduce: mean", "t 0\nt nan"), 0);
}

TEST(Compare, APrintedTickHoldsWhateverTheValuesSuggest) {
  EXPECT_EQ(VerdictOnConstants(210, 210, 30), "same");
  EXPECT_EQ(VerdictOnConstants(210, 210, 30, {.tick = 10}), "inconclusive");
  EXPECT_EQ(VerdictOnConstants(3, 3, 30, {.tick = 0.001}), "same");
  const Values wobbling = {0.02001, 0.02003, 0.02002, 0.02, 0.02004};
  EXPECT_EQ(Must(ComparePaired(wobbling, wobbling, {})).verdict, v1::VERDICT_SAME);
  EXPECT_EQ(Must(ComparePaired(wobbling, wobbling, {.tick = 0.01})).verdict,
            v1::VERDICT_INCONCLUSIVE);
  EXPECT_FALSE(Must(IsKnownWithin(wobbling, 0.02, 0.01)));
}

TEST(Compare, ASequenceIsBoundedWhereverItsCaseMayHaveStopped) {
  // At its first count the sequence is wider than Student's interval, and still finite.
  for (const size_t start : {2, 3, 5}) {
    EXPECT_GT(SequentialMargin(start, 0.001, start), FixedMargin(start - 1.0, 0.001));
    EXPECT_TRUE(std::isfinite(SequentialMargin(start, 0.001, start)));
    EXPECT_TRUE(std::isinf(SequentialMargin(start - 1, 0.001, start)));
  }
  EXPECT_EQ(VerdictOnConstants(100, 200, 5, {.sequential = true, .ended = true}), "worse");
}

TEST(Compare, FindsTheTickInTheValues) {
  EXPECT_EQ(EstimateResolution({100, 105}, {115, 100}).tick, 5);
  EXPECT_EQ(EstimateResolution({1, 1}, {100, 150}).tick, 1);
  EXPECT_NEAR(EstimateResolution({0.1 + 0.2, 0.3, 0.4}, {}).tick, 0.1, 1e-12);
  EXPECT_NEAR(EstimateResolution({0.2, 0.2}, {0.25, 0.25}).tick, 0.01, 1e-12);
}

TEST(Compare, RefusesValuesThatHaveNoRatio) {
  for (const double bad : {0.0, -1.0, std::nan(""), std::numeric_limits<double>::infinity()}) {
    EXPECT_THAT(ErrorOf(ComparePaired({1, bad}, {1, 1}, {})), HasSubstr("the baseline has the"));
    EXPECT_THAT(ErrorOf(CompareUnpaired({1}, {bad}, {})), HasSubstr("the variant has the"));
    EXPECT_EQ(IsKnownWithin({bad}, 0.02).status().code(), absl::StatusCode::kInvalidArgument);
  }
  EXPECT_EQ(ErrorOf(ComparePaired({1}, {}, {})), "the variant has no values");
  EXPECT_THAT(ErrorOf(ComparePaired({1}, {1, 2}, {})), HasSubstr("as many values on each side"));
  EXPECT_THAT(ErrorOf(ComparePaired({1}, {1}, {.alpha = 0})), HasSubstr("between 0 and 1"));
}

TEST(Compare, GeometricMeanDoesNotOverflow) {
  EXPECT_NEAR(GeometricMean({0.5, 8}), 2, 1e-12);
  EXPECT_NEAR(GeometricMean(Values(10'000, 10)), 10, 1e-9);
}

}  // namespace
}  // namespace benchlane::stats
