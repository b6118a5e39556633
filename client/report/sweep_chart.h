#pragma once

#include <string>

#include "client/print/sweeps/sweep_charts.h"

namespace benchlane::client {

// An SVG element, and the HTML that says what its colours mean. The page's style gives those.
std::string DrawSweepChart(const SweepChart& chart);
std::string DrawSweepLegend(const SweepChart& chart);

}  // namespace benchlane::client
