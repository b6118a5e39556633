#include "lib/verdict/doubts.h"

#include "lib/metrics/doubts.h"
#include "lib/verdict/gate.h"
#include "lib/verdict/tally.h"
#include "tests/lib/verdict/measuring.h"

namespace benchlane::verdict {
namespace {

// A ratio that was measured within `noise`, and the reach of each side's contention.
struct Contended {
  double ratio = 1;
  double baseline = 0, side = 0;
  bool paired = false;
  double noise = 1.005;
  v1::Better better = v1::BETTER_LOWER;
};

std::string Weighed(const Contended& sides) {
  v1::VerdictRow row;
  row.mutable_pairing()->set_paired(sides.paired);
  for (const auto& [values, reach] : {std::pair(row.mutable_baseline(), sides.baseline),
                                      std::pair(row.mutable_side(), sides.side)}) {
    if (reach > 0)
      *values->add_doubts() = metrics::MakeDoubt(v1::Doubt::KIND_CONTENTION, "", reach);
  }
  const stats::Question question{.better = sides.better};
  const stats::Interval interval = {sides.ratio / sides.noise, sides.ratio * sides.noise};
  WeighDoubts({.interval = interval, .verdict = stats::VerdictOf(interval, question)}, question,
              row);
  return NameOf(row.verdict()) + (row.doubted() ? ", doubted" : "");
}

TEST(Doubts, ContentionThatCouldExplainASlowdownLeavesItUndecided) {
  EXPECT_EQ(Weighed({.ratio = 2}), "worse");
  EXPECT_EQ(Weighed({.ratio = 2, .side = 1.5}), "inconclusive, doubted");
  EXPECT_EQ(Weighed({.ratio = 0.5, .side = 1.5, .better = v1::BETTER_HIGHER}),
            "inconclusive, doubted");
}

TEST(Doubts, ADifferenceBeyondItsReachOrAgainstItsDirectionStands) {
  EXPECT_EQ(Weighed({.ratio = 5, .side = 1.5}), "worse");
  EXPECT_EQ(Weighed({.ratio = 1.2, .baseline = 1.5}), "worse");
  EXPECT_EQ(Weighed({.ratio = 0.8, .side = 1.5}), "better");
}

TEST(Doubts, ContentionPutsARowInDoubtOnlyWhereItCouldHideASlowdown) {
  EXPECT_EQ(Weighed({.ratio = 1, .baseline = 1.5}), "inconclusive, doubted");
  EXPECT_EQ(Weighed({.ratio = 1, .baseline = 1.5, .noise = 1.1}), "inconclusive, doubted");
  EXPECT_EQ(Weighed({.ratio = 0.5, .baseline = 1.5}), "inconclusive, doubted");
  EXPECT_EQ(Weighed({.ratio = 1, .side = 1.5}), "inconclusive");
}

TEST(Doubts, PairsThatBothMetItStayValid) {
  EXPECT_EQ(Weighed({.ratio = 1.1, .baseline = 1.4, .side = 1.6, .paired = true}), "worse");
  EXPECT_EQ(Weighed({.ratio = 1, .baseline = 1.6, .side = 1.4, .paired = true}), "same");
  EXPECT_EQ(Weighed({.ratio = 1.1, .baseline = 1.4, .side = 1.6}), "inconclusive, doubted");
  // Unevenly, but by no more than the noise that the interval holds.
  EXPECT_EQ(Weighed({.ratio = 1.3, .baseline = 0.2, .side = 0.4, .paired = true, .noise = 1.2}),
            "worse");
}

TEST(Doubts, PairsOfWhichOneSideMetItDoNot) {
  EXPECT_EQ(Weighed({.ratio = 2, .side = 1.5, .paired = true}), "inconclusive, doubted");
  EXPECT_EQ(Weighed({.ratio = 1.8, .baseline = 0.1, .side = 1.5, .paired = true}),
            "inconclusive, doubted");
}

}  // namespace
}  // namespace benchlane::verdict
