#pragma once

#include <set>
#include <vector>

// A search for one step among commits, from noisy measurements. Commits are known by their place:
// 0 is the good one, and the last is the bad one.
namespace benchlane::stats {

// Runs of two commits side by side.
struct Trial {
  int baseline = 0;
  int candidate = 0;
  // Of each pair, candidate over baseline. Not empty.
  std::vector<double> log_ratios;
  // It was run until its own interval gave a verdict, and whether that leaves out 1.
  bool is_check = false;
  bool significant = false;
};

struct CommitSearch {
  // The first is of both ends, which differ. It gives the size of the step.
  std::vector<Trial> trials;
  // Those that do not build or run. Never an end.
  std::set<int> unusable;
  // How coarse the metric is, relative to its value.
  double resolution = 0;
};

struct Move {
  enum Kind {
    // Run `pairs` pairs of the two commits.
    kProbe,
    // Run them until the change is known to be above or below `tolerance`.
    kCheck,
    // The rest are ends. The step lies after `baseline` and up to `candidate`, with `probability`.
    kFound,
    // No check could narrow it, or show it.
    kSpread,
    // It is real, but much smaller or larger than that between the ends.
    kPartial,
    // The likeliest commits did not hold up, so it is no one step. It has no probability.
    kNoStep,
  };
  Kind kind = kProbe;
  int baseline = 0;
  int candidate = 0;
  int pairs = 0;
  double tolerance = 0;
  double probability = 0;
  // For kFound and kPartial: what the check measured.
  double ratio = 0;
};

// Keeps a probability for each commit, measures where that splits in half, and checks a commit that
// reaches 95% against the one before it with fresh pairs. Every search ends.
Move NextMove(const CommitSearch& search);

}  // namespace benchlane::stats
