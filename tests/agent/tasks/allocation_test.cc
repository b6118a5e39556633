#include "agent/tasks/allocation.h"

#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

v1::SyncRequest ReportOf(const Allocation& allocation) {
  v1::SyncRequest report;
  allocation.Report(report);
  return report;
}

TEST(Allocation, NeverClaimsMoreTimeThanItHasNorZeroBeforeTheEnd) {
  Allocation allocation({.id = "a", .time_left = absl::Minutes(5)}, absl::ZeroDuration());
  const v1::SyncResponse wanted;
  for (int second = 0; second < 300; ++second) {
    allocation.Observe(&wanted, {}, false, absl::Seconds(second));
    const int64_t ms = ReportOf(allocation).remaining_ms();
    EXPECT_GE(ms, std::max(1, (240 - second) * 1000));
    EXPECT_LE(ms, std::max(1, (270 - second) * 1000));
  }
  allocation.Observe(&wanted, {}, false, absl::Seconds(300));
  EXPECT_EQ(ReportOf(allocation).ShortDebugString(), "remaining_ms: 0 leaving: true");
}

TEST(Allocation, AStandingAgentReportsNothingAndDeliversAtOnce) {
  Allocation allocation({}, absl::ZeroDuration());
  allocation.Observe(nullptr, {{"t", {Phase::kEnded}}}, false, absl::Hours(1000));
  EXPECT_EQ(ReportOf(allocation).ByteSizeLong(), 0);
  EXPECT_TRUE(allocation.Allows({Action::kDeliver, "t"}));
}

TEST(Allocation, IsIdleOnlyWithALinkAndNoLaneAndNeverTakesItsLeaveBack) {
  Allocation allocation({.idle_exit = absl::Seconds(10)}, absl::ZeroDuration());
  const v1::SyncResponse none;
  v1::SyncResponse lane;
  lane.add_lanes("l");
  allocation.Observe(nullptr, {}, false, absl::Seconds(20));
  allocation.Observe(&lane, {}, false, absl::Seconds(40));
  allocation.Observe(&none, {}, false, absl::Seconds(49));
  EXPECT_FALSE(allocation.leaving());
  allocation.Observe(&none, {}, false, absl::Seconds(50));
  allocation.Observe(&lane, {}, false, absl::Seconds(99));
  EXPECT_TRUE(allocation.leaving() && allocation.Allows({Action::kStart, "t"}));
  EXPECT_EQ(allocation.WhyEnd(false, {}), "");
  EXPECT_EQ(allocation.WhyEnd(true, {}), "it was idle for 10s");
}

TEST(Allocation, HoldsAnOutcomeAndDropsItIfTheAllocationEnds) {
  Allocation allocation({.id = "a"}, absl::ZeroDuration());
  const HeldTasks held = {{"t", {.phase = Phase::kEnded, .supervised = true}}};
  allocation.Observe(nullptr, held, false, absl::Seconds(5));
  EXPECT_FALSE(allocation.Allows({Action::kDeliver, "t"}));
  allocation.Observe(nullptr, held, false, absl::Seconds(6));
  EXPECT_TRUE(allocation.Allows({Action::kDeliver, "t"}));
  allocation.Observe(nullptr, held, true, absl::Seconds(6));
  EXPECT_FALSE(allocation.Allows({Action::kDeliver, "t"}) ||
               allocation.Allows({Action::kStart, "u"}));
  EXPECT_EQ(allocation.WhyEnd(true, held) + allocation.WhyEnd(false, {}), "");
  EXPECT_NE(allocation.WhyEnd(true, {}), "");
  allocation.Observe(nullptr, held, false, absl::Seconds(21));
  EXPECT_NE(allocation.WhyEnd(false, held), "");
}

}  // namespace
}  // namespace benchlane::agent
