#include "lib/stats/margin.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <limits>
#include <map>

namespace benchlane::stats {
namespace {

namespace policies = boost::math::policies;

// Boost would throw on overflow, and work in long double at several times the cost.
using MarginPolicy = policies::policy<policies::overflow_error<policies::ignore_error>,
                                      policies::promote_double<false>>;

constexpr double kNoMargin = std::numeric_limits<double>::infinity();

}  // namespace

// Any start is valid if it does not depend on the data. Under a small alpha the first few counts
// could decide next to nothing, and covering them would widen every later interval.
size_t FirstBoundedCount(double alpha) {
  return static_cast<size_t>(std::max(5.0, 2 + std::ceil(-0.8 * std::log(alpha))));
}

double FixedMargin(double degrees_of_freedom, double alpha) {
  if (degrees_of_freedom <= 0) return kNoMargin;
  const boost::math::students_t_distribution<double, MarginPolicy> t(degrees_of_freedom);
  return quantile(complement(t, alpha / 2));
}

// Under a flat prior on the effect size, (1 + t^2 / (n - 1))^(n / 2) / sqrt(n) is a martingale. The
// chance that it ever passes, from count m on, the level where 1 + t^2 / (m - 1) = 1 / y is at most
// the incomplete beta function I_y((m - 1) / 2, 3 / 2). Logarithms keep the powers in range.
double SequentialMargin(size_t count, double alpha, size_t latest_start) {
  const double n = count;
  const double m = std::clamp<size_t>(latest_start, 2, FirstBoundedCount(alpha));
  if (n < m) return kNoMargin;
  // The inverse is slow, and a suite asks for the same few again and again.
  thread_local std::map<std::pair<double, double>, double> known;
  if (known.size() > 100) known.clear();
  const auto [entry, added] = known.try_emplace({m, alpha});
  double& y = entry->second;
  if (added) y = boost::math::ibeta_inv((m - 1) / 2, 1.5, alpha, MarginPolicy());
  return std::sqrt((n - 1) * std::expm1((std::log(n / m) - m * std::log(y)) / n));
}

}  // namespace benchlane::stats
