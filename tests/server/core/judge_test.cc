#include "server/core/judge.h"

#include <csignal>

#include "tests/support/testing.h"

namespace benchlane::server {
namespace {

v1::Outcome Ended(v1::Outcome::Ending ending, int exit_code = 0, bool began = true) {
  v1::Outcome outcome;
  outcome.set_ending(ending);
  outcome.set_exit_code(exit_code);
  outcome.set_reason("its reason");
  if (began) outcome.set_wall_ns(1'500'000'000);
  return outcome;
}

std::string Judged(const v1::Outcome& outcome, bool timeout_succeeds = false) {
  v1::Command command;
  command.set_timeout_ms(90'000);
  command.set_silence_ms(5000);
  command.set_timeout_succeeds(timeout_succeeds);
  const db::AttemptEnd end = JudgeOutcome(outcome, command);
  return absl::StrCat(v1::State_Name(end.state).substr(6), ": ", end.reason);
}

TEST(Judge, SucceedsOnlyWhenTheCommandBeganAndExitedWithZero) {
  v1::Outcome outcome = Ended(v1::Outcome::ENDING_EXITED);
  EXPECT_EQ(Judged(outcome), "SUCCEEDED: ");
  outcome.clear_exit_code();
  EXPECT_THAT(Judged(outcome), testing::StartsWith("FAILED"));
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_EXITED, 0, /*began=*/false)),
            "FAILED: setup ended before the command began: exit code 0");
}

TEST(Judge, ExplainsExitCodesAndSignals) {
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_EXITED, 3)), "FAILED: exit code 3");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_EXITED, 255)), "FAILED: exit code 255");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_EXITED, 127)),
            "FAILED: exit code 127 (command not found)");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_EXITED, 139)), "FAILED: exit code 139 (SIGSEGV)");
  v1::Outcome killed = Ended(v1::Outcome::ENDING_EXITED, 137);
  killed.set_signal(SIGKILL);
  EXPECT_EQ(Judged(killed), "FAILED: killed by SIGKILL, often for lack of memory");
}

TEST(Judge, LetsATimeoutSucceedOnlyIfAskedAndTheCommandBegan) {
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_TIMED_OUT)), "TIMED_OUT: timed out after 1m30s");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_TIMED_OUT), true), "SUCCEEDED: ");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_TIMED_OUT, 0, /*began=*/false), true),
            "TIMED_OUT: setup timed out after 1m30s");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_SILENT), true), "TIMED_OUT: printed nothing for 5s");
}

TEST(Judge, NeverTrustsTheExitCodeOfAnInterruptedRun) {
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_STOPPED)), "CANCELLED: ");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_FAULT)), "LOST: its reason");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_FAILED)), "FAILED: its reason");
  EXPECT_EQ(Judged(Ended(v1::Outcome::ENDING_UNSPECIFIED)), "FAILED: its reason");
}

TEST(Judge, AddsWallTimeAndMemoryInTheirUnits) {
  v1::Outcome outcome = Ended(v1::Outcome::ENDING_EXITED);
  outcome.set_peak_rss_kb(3072);
  v1::MetricRule rule;
  rule.set_name("wall_time");
  rule.set_across(v1::REDUCE_MIN);
  std::vector<analysis::MetricValue> metrics;
  AddBuiltInMetrics(outcome, {rule}, metrics);
  EXPECT_THAT(metrics, testing::ElementsAre(
                           testing::FieldsAre("wall_time", 1.5, std::vector{1.5}, "s",
                                              v1::BETTER_LOWER, v1::REDUCE_MIN, 0),
                           testing::FieldsAre("peak_rss", 3, std::vector{3.0}, "MiB",
                                              v1::BETTER_LOWER, v1::REDUCE_UNSPECIFIED, 0)));
}

}  // namespace
}  // namespace benchlane::server
