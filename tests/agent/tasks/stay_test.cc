#include "agent/tasks/stay.h"

#include "tests/support/testing.h"

namespace benchlane::agent {
namespace {

v1::SyncRequest ReportOfStay(const Stay& stay) {
  v1::SyncRequest report;
  stay.Report(report);
  return report;
}

TEST(Stay, NeverClaimsMoreTimeThanItHasNorZeroBeforeTheEnd) {
  Stay stay({.allocation = "a", .time_left = absl::Minutes(5)}, absl::ZeroDuration());
  const v1::SyncResponse wanted;
  for (int second = 0; second < 300; ++second) {
    stay.Observe(&wanted, {}, false, absl::Seconds(second));
    const int64_t ms = ReportOfStay(stay).remaining_ms();
    EXPECT_GE(ms, std::max(1, (240 - second) * 1000));
    EXPECT_LE(ms, std::max(1, (270 - second) * 1000));
  }
  stay.Observe(&wanted, {}, false, absl::Seconds(300));
  EXPECT_EQ(ReportOfStay(stay).ShortDebugString(), "remaining_ms: 0 leaving: true");
}

TEST(Stay, AStandingAgentReportsNothingAndDeliversAtOnce) {
  Stay stay({}, absl::ZeroDuration());
  stay.Observe(nullptr, {{"t", {Phase::kEnded}}}, false, absl::Hours(1000));
  EXPECT_EQ(ReportOfStay(stay).ByteSizeLong(), 0);
  EXPECT_TRUE(stay.Allows({Action::kDeliver, "t"}));
}

TEST(Stay, IsIdleOnlyWithALinkAndNoLaneAndNeverTakesItsLeaveBack) {
  Stay stay({.idle_exit = absl::Seconds(10)}, absl::ZeroDuration());
  const v1::SyncResponse none;
  v1::SyncResponse lane;
  lane.add_lanes("l");
  stay.Observe(nullptr, {}, false, absl::Seconds(20));
  stay.Observe(&lane, {}, false, absl::Seconds(40));
  stay.Observe(&none, {}, false, absl::Seconds(49));
  EXPECT_FALSE(stay.leaving());
  stay.Observe(&none, {}, false, absl::Seconds(50));
  stay.Observe(&lane, {}, false, absl::Seconds(99));
  EXPECT_TRUE(stay.leaving() && stay.Allows({Action::kStart, "t"}));
  EXPECT_EQ(stay.WhyEnd(false, {}), "");
  EXPECT_EQ(stay.WhyEnd(true, {}), "it was idle for 10s");
}

TEST(Stay, HoldsAnOutcomeAndDropsItIfTheAllocationEnds) {
  Stay stay({.allocation = "a"}, absl::ZeroDuration());
  const HeldTasks held = {{"t", {.phase = Phase::kEnded, .supervised = true}}};
  stay.Observe(nullptr, held, false, absl::Seconds(5));
  EXPECT_FALSE(stay.Allows({Action::kDeliver, "t"}));
  stay.Observe(nullptr, held, false, absl::Seconds(6));
  EXPECT_TRUE(stay.Allows({Action::kDeliver, "t"}));
  stay.Observe(nullptr, held, true, absl::Seconds(6));
  EXPECT_FALSE(stay.Allows({Action::kDeliver, "t"}) || stay.Allows({Action::kStart, "u"}));
  EXPECT_EQ(stay.WhyEnd(true, held) + stay.WhyEnd(false, {}), "");
  EXPECT_NE(stay.WhyEnd(true, {}), "");
  stay.Observe(nullptr, held, false, absl::Seconds(21));
  EXPECT_NE(stay.WhyEnd(false, held), "");
}

}  // namespace
}  // namespace benchlane::agent
