#pragma once

#include <cstddef>
#include <vector>

namespace benchlane::stats {

// A value this many deviations from a level is an outlier to it, and costs no more if it is
// further.
inline constexpr double kOutlierDeviations = 3;

// Cuts `values` into stretches of one level each, so that the squared distances from the levels, in
// units of `deviation` and capped at kOutlierDeviations, plus `penalty` for each cut, are least.
// Returns where each stretch but the first starts. Levels lie on a grid of an eighth of a
// deviation.
std::vector<size_t> CutIntoLevels(const std::vector<double>& values, double deviation,
                                  double penalty);

}  // namespace benchlane::stats
