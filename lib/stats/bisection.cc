#include "lib/stats/bisection.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace benchlane::stats {
namespace {

constexpr double kSureEnough = 0.95;
// No model of noise deserves more.
constexpr double kMostSure = 0.999;
constexpr int kMostChecks = 3;
constexpr size_t kMostUnusable = 40;
// Of the Student's t that a pair's error is taken to follow, so that one wild run moves little.
constexpr double kTailDegrees = 4;

double MeanOfTrial(const Trial& trial) {
  return std::accumulate(trial.log_ratios.begin(), trial.log_ratios.end(), 0.0) /
         static_cast<double>(trial.log_ratios.size());
}

struct StepModel {
  double shift = 0;
  // Of one pair.
  double noise = 0;
};

StepModel FitStep(const CommitSearch& search) {
  double squares = 0;
  double degrees = 0;
  for (const Trial& trial : search.trials) {
    const double mean = MeanOfTrial(trial);
    for (const double value : trial.log_ratios) squares += (value - mean) * (value - mean);
    degrees += static_cast<double>(trial.log_ratios.size()) - 1;
  }
  const double shift = MeanOfTrial(search.trials[0]);
  // Builds differ a little in speed even where runs of one build do not.
  return {shift, std::max({std::sqrt(squares / std::max(degrees, 1.0)), search.resolution,
                           std::abs(shift) / 8, 1e-12})};
}

// For each place: the probability that the step is at it or before it.
std::vector<double> CumulativeBelief(const CommitSearch& search, const StepModel& model) {
  const auto log_density = [&](double error) {
    return -(kTailDegrees + 1) / 2 * std::log1p(std::pow(error / model.noise, 2) / kTailDegrees);
  };
  std::vector<double> logs(search.trials[0].candidate + 1);
  for (const Trial& trial : search.trials) {
    double evidence = 0;
    for (const double value : trial.log_ratios) {
      evidence += log_density(value - model.shift) - log_density(value);
    }
    for (int place = trial.baseline + 1; place <= trial.candidate; ++place) logs[place] += evidence;
  }
  const double most = *std::max_element(logs.begin() + 1, logs.end());
  std::vector<double> belief(logs.size());
  for (size_t place = 1; place < logs.size(); ++place) {
    belief[place] = belief[place - 1] + std::exp(logs[place] - most);
  }
  const double total = belief.back();
  for (double& share : belief) share /= total;
  return belief;
}

// The likeliest range between two usable neighbours.
Move LikeliestGap(const CommitSearch& search, const std::vector<double>& belief) {
  Move best;
  for (int before = 0, place = 1; place < std::ssize(belief); ++place) {
    if (search.unusable.contains(place)) continue;
    if (belief[place] - belief[before] > best.probability) {
      best = {
          .baseline = before, .candidate = place, .probability = belief[place] - belief[before]};
    }
    before = place;
  }
  best.probability = std::min(best.probability, kMostSure);
  return best;
}

// The shortest range that is sure enough.
Move CredibleRange(const std::vector<double>& belief) {
  const int last = static_cast<int>(belief.size()) - 1;
  Move best{Move::kSpread, 0, last};
  for (int from = 0, to = 1; to <= last; ++to) {
    while (belief[to] - belief[from + 1] >= kSureEnough) ++from;
    if (belief[to] - belief[from] >= kSureEnough && to - from < best.candidate - best.baseline) {
      best = {Move::kSpread, from, to};
    }
  }
  best.probability = std::min(belief[best.candidate] - belief[best.baseline], kMostSure);
  return best;
}

// Whether the trials are as far from none and from all of the step as noise alone would put them.
bool FitsOneStep(const CommitSearch& search, const StepModel& model) {
  double squares = 0;
  for (const Trial& trial : search.trials) {
    const double mean = MeanOfTrial(trial);
    const double miss = std::min(std::abs(mean), std::abs(mean - model.shift)) / model.noise;
    squares += miss * miss * static_cast<double>(trial.log_ratios.size());
  }
  return squares < 3.0 * static_cast<double>(search.trials.size());
}

// Near the median, but away from commits that are broken, since their neighbours often are too.
int PlaceToProbe(const CommitSearch& search, const std::vector<double>& belief) {
  int best = 0;
  double best_worth = -1;
  for (int place = 1; place + 1 < std::ssize(belief); ++place) {
    if (search.unusable.contains(place)) continue;
    double chance = 1;
    for (const int broken : search.unusable) {
      chance = std::min(chance, 1 - 2.0 / (std::abs(place - broken) + 2));
    }
    const double worth = std::min(belief[place], 1 - belief[place]) * chance;
    if (worth > best_worth) std::tie(best, best_worth) = std::pair(place, worth);
  }
  return best;
}

// The end that a check of `gap` allows.
Move ConcludeAt(Move gap, const Trial& check, const CommitSearch& search, const StepModel& model) {
  const double found = MeanOfTrial(check);
  const double error =
      model.noise * std::sqrt(1.0 / static_cast<double>(check.log_ratios.size()) +
                              1.0 / static_cast<double>(search.trials[0].log_ratios.size()));
  const double missing = std::abs(model.shift - found);
  gap.kind =
      missing > std::abs(model.shift) / 4 && missing > 3 * error ? Move::kPartial : Move::kFound;
  gap.ratio = std::exp(found);
  return gap;
}

}  // namespace

Move NextMove(const CommitSearch& search) {
  const int last = search.trials[0].candidate;
  const StepModel model = FitStep(search);
  const std::vector<double> belief = CumulativeBelief(search, model);
  Move gap = LikeliestGap(search, belief);
  int checks = 0;
  for (const Trial& trial : search.trials) {
    if (!trial.is_check) continue;
    checks += &trial == search.trials.data() ? 0 : 1;
    if (!trial.significant || MeanOfTrial(trial) * model.shift <= 0) continue;
    if (trial.baseline == gap.baseline && trial.candidate == gap.candidate) {
      return ConcludeAt(gap, trial, search, model);
    }
    // A step that a check has shown stands, although it is too small for the model to believe.
    if (&trial != search.trials.data()) {
      return {.kind = Move::kPartial,
              .baseline = trial.baseline,
              .candidate = trial.candidate,
              .ratio = std::exp(MeanOfTrial(trial))};
    }
  }
  if (checks >= kMostChecks) return {Move::kNoStep, 0, last};
  if (static_cast<double>(search.trials.size()) > 20 + 6 * std::log2(last) ||
      search.unusable.size() >= kMostUnusable) {
    return checks == 0 && FitsOneStep(search, model) ? CredibleRange(belief)
                                                     : Move{Move::kNoStep, 0, last};
  }
  if (gap.probability >= kSureEnough) {
    gap.kind = Move::kCheck;
    gap.tolerance = std::min(std::abs(model.shift) / 4, 0.25);
    return gap;
  }
  const double pairs = std::ceil(std::pow(2.5 * model.noise / model.shift, 2));
  return {Move::kProbe, 0, PlaceToProbe(search, belief),
          static_cast<int>(std::clamp(pairs, 2.0, 10.0))};
}

}  // namespace benchlane::stats
