#include "server/core/planner.h"

#include <cmath>

#include "tests/support/testing.h"

namespace benchlane::server {
namespace {

v1::CaseSpec SpecWith(int warmup, int repeat, const std::vector<std::string>& variants = {""},
                      const std::vector<std::string>& stages = {}) {
  v1::CaseSpec spec;
  spec.set_warmup(warmup);
  spec.set_repeat(repeat);
  for (const std::string& name : variants) {
    v1::VariantSpec& variant = *spec.add_variants();
    variant.set_name(name);
    for (const std::string& stage : stages) variant.add_prepare()->set_name(stage);
  }
  return spec;
}

std::string Spell(const Plan& plan) {
  if (const auto* slot = std::get_if<db::RunSlot>(&plan)) {
    return absl::StrCat(v1::RunKind_Name(slot->kind).substr(9), " v", slot->variant, " #",
                        slot->repeat);
  }
  const auto* end = std::get_if<db::CaseEnd>(&plan);
  if (end == nullptr) return "wait";
  if (end->state == v1::STATE_SUCCEEDED) return "succeeded";
  return absl::StrCat(v1::State_Name(end->state).substr(6), " by ", end->failed_run_id, ": ",
                      end->reason);
}

FinishedRun Failed(v1::RunKind kind, int repeat, v1::State state = v1::STATE_FAILED) {
  return {{kind, 0, repeat}, 7, state, "exit code 1"};
}

FinishedRun Measured(double value, v1::Reduce across = v1::REDUCE_UNSPECIFIED, int variant = 0) {
  return {.slot = {v1::RUN_KIND_MEASURE, variant},
          .state = v1::STATE_SUCCEEDED,
          .metrics = {{"ips", value, {}, "images/s", v1::BETTER_HIGHER, across}}};
}

TEST(Planner, WarmsUpThenInterleavesTheVariants) {
  const v1::CaseSpec spec = SpecWith(1, 2, {"a", "b"});
  std::vector<FinishedRun> runs;
  for (const char* expected : {"WARMUP v0 #0", "WARMUP v1 #0", "MEASURE v0 #0", "MEASURE v1 #0",
                               "MEASURE v0 #1", "MEASURE v1 #1"}) {
    const Plan plan = PlanNext(spec, runs, {{}, {}});
    ASSERT_EQ(Spell(plan), expected);
    runs.push_back({std::get<db::RunSlot>(plan), 1, v1::STATE_SUCCEEDED});
  }
  EXPECT_EQ(Spell(PlanNext(spec, runs, {{}, {}})), "succeeded");
  EXPECT_EQ(RunsPlanned(spec), 6);
}

TEST(Planner, SaysWhichRunFailed) {
  EXPECT_EQ(Spell(PlanNext(SpecWith(0, 1), {Failed(v1::RUN_KIND_MEASURE, 0)}, {{}})),
            "FAILED by 7: exit code 1");
  EXPECT_EQ(Spell(PlanNext(SpecWith(1, 1), {Failed(v1::RUN_KIND_WARMUP, 0)}, {{}})),
            "FAILED by 7: warm-up: exit code 1");
  const FinishedRun last = Failed(v1::RUN_KIND_MEASURE, 1, v1::STATE_TIMED_OUT);
  EXPECT_EQ(Spell(PlanNext(SpecWith(0, 2), {Measured(1), last}, {{}})),
            "FAILED by 7: run 2 of 2: exit code 1");
}

TEST(Planner, PreparesEveryWorkspaceBeforeAnyRun) {
  const v1::CaseSpec spec = SpecWith(0, 1, {"a", "b"}, {"fetch", "build"});
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{0}, {0}})), "PREPARE v0 #0");
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{1}, {0}})), "PREPARE v0 #1");
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{2}, {0}})), "PREPARE v1 #0");
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{2}, {2}})), "MEASURE v0 #0");
}

TEST(Planner, WaitsForABusyWorkspaceAndFailsWithItsStage) {
  const v1::CaseSpec spec = SpecWith(0, 1, {""}, {"fetch", "build"});
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{.stages_done = 1, .busy = true}})), "wait");
  EXPECT_EQ(Spell(PlanNext(spec, {}, {{.failed = Failed(v1::RUN_KIND_PREPARE, 1)}})),
            "FAILED by 7: prepare stage \"build\": exit code 1");
}

TEST(CaseSummary, IsTheMedianAndSpreadOfTheMeasurementsOnly) {
  FinishedRun warmup = Measured(1000);
  warmup.slot.kind = v1::RUN_KIND_WARMUP;
  const auto results =
      SummariseCase(SpecWith(1, 3), {warmup, Measured(9), Measured(1), Measured(2)});
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].metric(), "ips");
  EXPECT_EQ(results[0].value(), 2);
  EXPECT_EQ(results[0].n(), 3);
  EXPECT_EQ(results[0].min(), 1);
  EXPECT_EQ(results[0].max(), 9);
  EXPECT_DOUBLE_EQ(results[0].stddev(), std::sqrt(19.0));
  EXPECT_EQ(results[0].unit(), "images/s");
  EXPECT_EQ(results[0].better(), v1::BETTER_HIGHER);
}

TEST(CaseSummary, KeepsVariantsApartAndJoinsAsTheMetricSays) {
  const auto results = SummariseCase(
      SpecWith(0, 2, {"a", "b"}),
      {Measured(1, v1::REDUCE_MAX), Measured(10, v1::REDUCE_MAX, 1), Measured(3, v1::REDUCE_MAX)});
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].variant(), "a");
  EXPECT_EQ(results[0].value(), 3);
  EXPECT_EQ(results[1].variant(), "b");
  EXPECT_EQ(results[1].value(), 10);
  EXPECT_EQ(results[1].n(), 1);
  EXPECT_FALSE(results[1].has_stddev());
}

TEST(CaseSummary, DoesNotHideANanBehindTheMedian) {
  const auto results = SummariseCase(SpecWith(0, 3), {Measured(1), Measured(NAN), Measured(2)});
  ASSERT_EQ(results.size(), 1);
  EXPECT_TRUE(std::isnan(results[0].value()));
  EXPECT_EQ(results[0].n(), 3);
}

TEST(CaseSummary, IsDirtyIfTheCommitChangedBetweenRuns) {
  std::vector<FinishedRun> runs = {Measured(1), Measured(2)};
  for (FinishedRun& run : runs) run.source.set_commit("new");
  EXPECT_FALSE(SummariseCase(SpecWith(0, 2), runs).at(0).dirty());
  runs[0].source.set_commit("old");
  const v1::Result result = SummariseCase(SpecWith(0, 2), runs).at(0);
  EXPECT_TRUE(result.dirty());
  EXPECT_EQ(result.commit(), "new");
}

}  // namespace
}  // namespace benchlane::server
