#include "lib/stats/bisection.h"

#include <cmath>
#include <functional>
#include <iostream>
#include <random>

#include "lib/base/process.h"
#include "lib/stats/compare.h"
#include "tests/support/testing.h"

namespace benchlane::stats {
namespace {

// Commits whose runs are as the server would make them: in pairs, and stopped by the same rule.
class CommitHistory {
 public:
  static constexpr double kSigma = 0.02;

  // `level` is a commit's true value, in sigmas of one run.
  CommitHistory(unsigned seed, std::function<double(int)> level, std::set<int> broken = {},
                bool heavy_tails = false)
      : random_(seed), level_(std::move(level)), broken_(std::move(broken)), heavy_(heavy_tails) {}

  // kProbe if the ends could not be told apart.
  Move Bisect(int commits) {
    CommitSearch search{{Check(0, commits, 0.02)}};
    if (!search.trials[0].significant) return {};
    while (true) {
      const Move move = NextMove(search);
      if (move.kind > Move::kCheck) return move;
      if (broken_.contains(move.candidate) || broken_.contains(move.baseline)) {
        search.unusable.insert(broken_.contains(move.candidate) ? move.candidate : move.baseline);
      } else if (move.kind == Move::kCheck) {
        search.trials.push_back(Check(move.baseline, move.candidate, move.tolerance));
      } else {
        search.trials.push_back({move.baseline, move.candidate});
        for (int pair = 0; pair < move.pairs; ++pair) {
          const double baseline = Run(move.baseline);
          search.trials.back().log_ratios.push_back(std::log(Run(move.candidate) / baseline));
        }
      }
    }
  }

  int runs = 0;
  std::set<int> built;

 private:
  double Run(int commit) {
    ++runs;
    built.insert(commit);
    const double noise = heavy_ ? std::student_t_distribution<>(3)(random_) / std::sqrt(3.0)
                                : std::normal_distribution<>()(random_);
    return 100 * std::exp(kSigma * (level_(commit) + noise));
  }

  Trial Check(int baseline, int candidate, double tolerance) {
    Trial trial{.baseline = baseline, .candidate = candidate, .is_check = true};
    std::vector<double> before;
    std::vector<double> after;
    Comparison found;
    while (before.size() < 30 && (before.size() < 5 || found.verdict == v1::VERDICT_INCONCLUSIVE)) {
      before.push_back(Run(baseline));
      after.push_back(Run(candidate));
      trial.log_ratios.push_back(std::log(after.back() / before.back()));
      if (before.size() < 5) continue;
      found = Must(ComparePaired(before, after, {.tolerance = tolerance, .sequential = true}));
    }
    trial.significant = found.interval && found.verdict != v1::VERDICT_SAME &&
                        (found.interval->low > 1 || found.interval->high < 1);
    return trial;
  }

  std::mt19937 random_;
  std::function<double(int)> level_;
  std::set<int> broken_;
  bool heavy_;
};

std::function<double(int)> StepAt(int culprit, double sigmas) {
  return [=](int commit) { return commit >= culprit ? sigmas : 0; };
}

TEST(Bisection, NamesATwoSigmaStepAmong64CommitsAtLeast95TimesIn100) {
  const int searches = GetEnv("BENCHLANE_LONG_SIMULATION").empty() ? 300 : 6000;
  for (const bool heavy_tails : {false, true}) {
    int right = 0;
    int wrong = 0;
    double runs = 0;
    double builds = 0;
    for (int seed = 0; seed < searches; ++seed) {
      const int culprit = 1 + seed % 64;
      CommitHistory history(seed, StepAt(culprit, seed % 3 == 0 ? -2 : 2), {}, heavy_tails);
      const Move end = history.Bisect(64);
      if (end.kind == Move::kFound) ++(end.candidate == culprit ? right : wrong);
      runs += history.runs;
      builds += static_cast<double>(history.built.size());
    }
    std::cout << (heavy_tails ? "heavy tails" : "Gaussian") << ": right " << right << ", wrong "
              << wrong << " of " << searches << "; " << runs / searches << " runs, "
              << builds / searches << " builds\n";
    EXPECT_GE(right, searches * 0.95);
    EXPECT_LE(wrong, searches * 0.01);
  }
}

TEST(Bisection, GoesAroundCommitsThatDoNotBuild) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Move end = CommitHistory(seed, StepAt(40, 10), {30, 31, 32, 33, 34, 48}).Bisect(64);
    EXPECT_EQ(end.kind, Move::kFound);
    EXPECT_EQ(std::pair(end.baseline, end.candidate), std::pair(39, 40));
  }
}

TEST(Bisection, GivesARangeWhereTheCulpritsNeighboursDoNotBuild) {
  const Move end = CommitHistory(1, StepAt(20, 10), {19, 20, 21}).Bisect(64);
  EXPECT_EQ(end.kind, Move::kFound);
  EXPECT_EQ(std::pair(end.baseline, end.candidate), std::pair(18, 22));

  std::set<int> broken;
  for (int commit = 100; commit < 900; ++commit) broken.insert(commit);
  const Move spread = CommitHistory(1, StepAt(500, 10), broken).Bisect(1000);
  EXPECT_EQ(spread.kind, Move::kSpread);
  EXPECT_TRUE(spread.baseline < 500 && spread.candidate >= 500);
}

TEST(Bisection, NamesNoOneCommitForTwoStepsOrASlope) {
  const auto two_steps = [](int commit) { return StepAt(10, 8)(commit) + StepAt(50, 8)(commit); };
  const auto slope = [](int commit) { return commit / 4.0; };
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Move end = CommitHistory(seed, two_steps).Bisect(64);
    EXPECT_NE(end.kind, Move::kFound) << seed;
    EXPECT_TRUE(end.kind != Move::kPartial || end.candidate == 10 || end.candidate == 50) << seed;
    const Move drift = CommitHistory(seed, slope).Bisect(64);
    EXPECT_TRUE(drift.kind == Move::kNoStep || drift.kind == Move::kPartial) << seed;
  }
}

TEST(Bisection, DoesNotBlameALargerStepThatWasUndone) {
  const auto level = [](int commit) {
    return StepAt(28, 25)(commit) - StepAt(36, 25)(commit) + StepAt(50, 6)(commit);
  };
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Move end = CommitHistory(seed, level).Bisect(64);
    EXPECT_TRUE(end.kind != Move::kFound || end.candidate == 50) << seed;
  }
}

TEST(Bisection, NeedsNoFurtherRunForNeighbours) {
  CommitHistory history(1, StepAt(1, 20));
  EXPECT_EQ(history.Bisect(1).kind, Move::kFound);
  EXPECT_LE(history.runs, 14);
}

}  // namespace
}  // namespace benchlane::stats
