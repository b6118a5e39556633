#include "lib/stats/levels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace benchlane::stats {
namespace {

constexpr double kGridPerDeviation = 8;
constexpr double kGridReach = kOutlierDeviations * kGridPerDeviation;

// Each value's place on the grid. A gap that no level can span is narrowed, which changes no cost
// and keeps the grid in proportion to the number of values.
std::vector<double> PlaceOnGrid(const std::vector<double>& values, double deviation) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return values[i]; });
  std::vector<double> places(values.size(), kGridReach);
  for (size_t i = 1; i < order.size(); ++i) {
    const double gap = (values[order[i]] - values[order[i - 1]]) / deviation * kGridPerDeviation;
    places[order[i]] = places[order[i - 1]] + std::min(gap, 2 * kGridReach);
  }
  return places;
}

// The best way to reach the present value that ends on one level.
struct PathToLevel {
  // What it saves over calling every value an outlier.
  double saving = 0;
  size_t last_cut = 0;
};

}  // namespace

// A value saves nothing on a level that it is an outlier to, and the best saving never falls. So
// each value visits only the levels near it, and the others catch up when they are next visited.
std::vector<size_t> CutIntoLevels(const std::vector<double>& values, double deviation,
                                  double penalty) {
  if (values.empty()) return {};
  const std::vector<double> places = PlaceOnGrid(values, deviation);
  std::vector<PathToLevel> paths(static_cast<size_t>(std::ranges::max(places) + kGridReach) + 1);
  std::vector<size_t> cut_before(values.size());
  PathToLevel best;
  for (size_t i = 0; i < values.size(); ++i) {
    const PathToLevel cut_here = {best.saving - penalty, i};
    const auto highest = static_cast<size_t>(places[i] + kGridReach);
    for (auto level = static_cast<size_t>(std::ceil(places[i] - kGridReach)); level <= highest;
         ++level) {
      PathToLevel& path = paths[level];
      if (cut_here.saving > path.saving) path = cut_here;
      const double distance = (places[i] - static_cast<double>(level)) / kGridPerDeviation;
      path.saving += kOutlierDeviations * kOutlierDeviations - distance * distance;
      if (path.saving > best.saving) best = path;
    }
    cut_before[i] = best.last_cut;
  }
  std::vector<size_t> cuts;
  for (size_t cut = cut_before.back(); cut != 0; cut = cut_before[cut - 1]) cuts.push_back(cut);
  std::ranges::reverse(cuts);
  return cuts;
}

}  // namespace benchlane::stats
