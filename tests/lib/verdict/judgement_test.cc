#include "lib/verdict/judgement.h"

#include <cmath>

#include "lib/metrics/doubts.h"
#include "lib/verdict/gate.h"
#include "lib/verdict/question.h"
#include "lib/verdict/tally.h"
#include "tests/lib/verdict/measuring.h"

namespace benchlane::verdict {
namespace {

using Outcome = v1::GateResult;
using testing::ElementsAre;

constexpr char kGated[] = "repeat: 6 gated_comparisons: 1 compare {metrics: 'wall_time'} ";

TEST(Judgement, EachMetricHasItsOwnTolerance) {
  const v1::Case item = CaseWith(
      "repeat: 6 compare {metrics: ['wall_time', 'memory']} metrics {name: 'memory' tolerance: "
      "0.1}");
  std::vector<v1::Result> results = Timed(1.05);
  AddPair("memory", 1.05, results);
  EXPECT_THAT(Spell(JudgeCase(item, results)), ElementsAre("wall_time worse", "memory same"));
  EXPECT_THAT(
      Spell(JudgeCase(item, results,
                      FromText<v1::GetVerdictRequest>("metrics: 'memory' tolerance: 0.01"))),
      ElementsAre("memory worse"));
  EXPECT_EQ(CountComparisons(item.spec()), 2);
}

TEST(Judgement, TheRowsAreTheSameWhicheverGateIsAskedFor) {
  for (const char* gate : {"", "gated_comparisons: 8", "gated_comparisons: 8 strict_gate: true"}) {
    const v1::Case item =
        CaseWith(absl::StrCat("repeat: 6 compare {metrics: 'wall_time'} ", gate), {"a", "b", "c"});
    std::vector<v1::Result> results = Timed(1.025);
    results.push_back(ResultOf("c", "wall_time", Near(100, 2)));
    v1::Judgement own = JudgeCase(item, results);
    EXPECT_EQ(own.gate().gate(), GateOf(item.spec()));
    EXPECT_DOUBLE_EQ(own.rows(0).confidence(), *gate == 0 ? 0.95 : 1 - 0.05 / 8);
    own.clear_gate();
    for (const char* request : {"gate: GATE_WORSE", "gate: GATE_STRICT", "metrics: 'wall_time'"}) {
      v1::Judgement asked = JudgeCase(item, results, FromText<v1::GetVerdictRequest>(request));
      asked.clear_gate();
      EXPECT_EQ(asked.DebugString(), own.DebugString());
    }
  }
}

TEST(Judgement, EachSetOfLabelsIsARowAndTheyShareTheGatesErrorRate) {
  std::vector<v1::Result> results = Timed(1);
  AddPair("time", 1, results, {{"benchmark", "sort"}});
  AddPair("time", 1.3, results, {{"benchmark", "copy"}});
  AddPair("time", 1, results, {{"benchmark", "gone"}});
  results.pop_back();
  const v1::Judgement judgement =
      JudgeCase(CaseWith("repeat: 6 gated_comparisons: 1 compare {metrics: 'time'}"), results);
  EXPECT_THAT(Spell(judgement), ElementsAre("time sort same", "time copy worse", "time gone gone"));
  EXPECT_DOUBLE_EQ(judgement.rows(0).confidence(), 1 - 0.05 / 3);
  EXPECT_EQ(judgement.overall(0).reason(), "no ratio for 1 of 3 benchmarks");
  EXPECT_EQ(judgement.gate().outcome(), Outcome::OUTCOME_CLOSED);
}

TEST(Judgement, ADoubtBlocksOnlyIfItIsOneSidesAndCouldHideASlowdown) {
  const auto outcome = [](v1::Doubt::Kind kind, double reach, bool both) {
    std::vector<v1::Result> results = Timed(1);
    for (int side = both ? 0 : 1; side < 2; ++side)
      metrics::AddDoubt(metrics::MakeDoubt(kind, "why", reach), results[side]);
    const v1::Judgement judgement = JudgeCase(CaseWith(kGated), results);
    EXPECT_EQ(judgement.rows(0).side().doubts(0).text(), "why");
    return judgement.gate().outcome();
  };
  EXPECT_EQ(outcome(v1::Doubt::KIND_READING, 0, false), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome(v1::Doubt::KIND_READING, 0.005, false), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome(v1::Doubt::KIND_READING, 0.05, false), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome(v1::Doubt::KIND_READING, 0.15, false), Outcome::OUTCOME_UNSURE);
  EXPECT_EQ(outcome(v1::Doubt::KIND_READING, 0.15, true), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome(v1::Doubt::KIND_INTERFERENCE, INFINITY, true), Outcome::OUTCOME_UNSURE);
}

TEST(Judgement, TheGateHasAnOutcomeForEveryWayThatACaseCanStand) {
  const auto outcome = [](const std::string& fields, const std::vector<v1::Result>& results,
                          v1::State state = v1::STATE_SUCCEEDED) {
    v1::Case item = CaseWith(kGated + fields);
    item.set_state(state);
    return JudgeCase(item, results, FromText<v1::GetVerdictRequest>("without_parity: true"))
        .gate()
        .outcome();
  };
  EXPECT_EQ(outcome("", Timed(0.9)), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome("", Timed(1.02)), Outcome::OUTCOME_OPEN);
  EXPECT_EQ(outcome("strict_gate: true", Timed(1.02)), Outcome::OUTCOME_UNSURE);
  EXPECT_EQ(outcome("", Timed(1.1)), Outcome::OUTCOME_CLOSED);
  EXPECT_EQ(outcome("", {}, v1::STATE_RUNNING), Outcome::OUTCOME_PENDING);
  EXPECT_EQ(outcome("", {}, v1::STATE_FAILED), Outcome::OUTCOME_FAILED);
  EXPECT_EQ(outcome("", {}, v1::STATE_CANCELLED), Outcome::OUTCOME_FAILED);
  EXPECT_EQ(outcome("", {ResultOf("a", "wall_time", {1}), ResultOf("b", "wall_time", {9})}),
            Outcome::OUTCOME_UNABLE);
  std::vector<v1::Result> drifted = Timed(1);
  AddPair("loss", 1.001, drifted);
  EXPECT_EQ(outcome("parity {metric: 'loss'}", drifted), Outcome::OUTCOME_CLOSED);
  EXPECT_EQ(outcome("parity {metric: 'loss' rtol: 0.1}", drifted), Outcome::OUTCOME_OPEN);
}

TEST(Judgement, ASequenceIsBoundedWhereverItsCaseMayHaveStopped) {
  for (const int most : {2, 3, 6}) {
    std::vector<v1::Result> results = Timed(1);
    for (v1::Result& result : results) {
      result.mutable_samples()->DeleteSubrange(most, 6 - most);
      result.set_n(most);
    }
    const v1::Case item =
        CaseWith(absl::StrCat("gated_comparisons: 20 auto_repeat {} repeat: ", most));
    EXPECT_TRUE(JudgeCase(item, results).rows(0).has_low()) << most;
  }
}

TEST(Judgement, AProfilesFigureRestsOnTheProfileRunsAndTheirFixedCount) {
  std::vector<v1::Result> results = Timed(1);
  results.push_back(ResultOf("a", "profile_busy", {5.01, 5.02, 4.99}));
  results.push_back(ResultOf("b", "profile_busy", {7.02, 6.99, 7.01}));
  const v1::Case item =
      CaseWith("repeat: 30 auto_repeat {} profile_repeat: 3 compare {metrics: 'profile_busy'}");
  EXPECT_THAT(Spell(JudgeCase(item, results)), ElementsAre("profile_busy worse"));
}

TEST(Stopping, WaitsForEveryJudgedMetric) {
  std::vector<v1::Result> results = Timed(1.5);
  AddPair("memory", 1.02, results);
  const std::string spec = "repeat: 30 auto_repeat {} compare {metrics: 'wall_time'";
  EXPECT_TRUE(IsSettled(CaseWith(spec + "}").spec(), results));
  EXPECT_FALSE(IsSettled(CaseWith(spec + " metrics: 'memory'}").spec(), results));
}

}  // namespace
}  // namespace benchlane::verdict
