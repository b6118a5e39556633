#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/print/sweeps/sweeps.h"

namespace benchlane::client {

// What the dashboard and the report draw. Higher is better on the y axis, and all values are above
// 0.
struct SweepChart {
  struct Dot {
    double x = 0, y = 0;
    std::string level;
    // With its curve's name.
    std::string name;
    // Most of its runs missed the SLO.
    bool missed = false;
  };
  struct Curve {
    std::string name;
    std::vector<Dot> dots;
  };
  std::string title, note, x_title, y_title;
  // The SLO's limit on the x axis.
  std::optional<double> limit;
  std::vector<Curve> curves;
  // The dots that no other beats on both axes, by x.
  std::vector<Dot> frontier;
};

// Throughput against each latency of the SLO, or else the leading one. Then, where the client gives
// a time for a token, tokens a second for a device against those for a user.
std::vector<SweepChart> ChartSweeps(const Sweeps& sweeps);

}  // namespace benchlane::client
