#include "lib/analysis/resolution.h"

#include <algorithm>
#include <cmath>

namespace benchlane::analysis {
namespace {

// Readings of one tick may differ by the rounding of arithmetic, as 0.1 + 0.2 does from 0.3.
bool Tied(double a, double b) { return std::abs(a - b) <= 1e-9 * std::max(a, b); }

bool AllTied(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(),
                     [&](double value) { return Tied(value, values.front()); });
}

// 1 for 100, and 0.01 for 0.25.
double LastDecimalPlace(double value) {
  double digits = value;
  while (!Tied(digits, std::round(digits))) digits *= 10;
  return value / digits;
}

}  // namespace

Resolution EstimateResolution(const std::vector<double>& first, const std::vector<double>& second) {
  if (AllTied(first) && AllTied(second)) {
    double tick = LastDecimalPlace(first.front());
    if (!second.empty()) tick = std::min(tick, LastDecimalPlace(second.front()));
    return {tick, /*constant=*/true};
  }
  // The smallest gap, unlike a common divisor, also finds the tick of a rate taken from a coarse
  // timer, and one that printing has rounded.
  std::vector<double> all = first;
  all.insert(all.end(), second.begin(), second.end());
  std::sort(all.begin(), all.end());
  double tick = all.front();
  for (size_t i = 1; i < all.size(); ++i) {
    if (!Tied(all[i], all[i - 1])) tick = std::min(tick, all[i] - all[i - 1]);
  }
  return {tick, /*constant=*/false};
}

}  // namespace benchlane::analysis
