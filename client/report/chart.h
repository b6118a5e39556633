#pragma once

#include <string>

#include "client/report/trend.h"

namespace benchlane::client {

// Text that stays text in HTML or SVG, in an attribute too.
std::string Escaped(absl::string_view text);

// Round numbers that enclose the line's finite values.
struct ValueAxis {
  double low = 0;
  double high = 1;
  double step = 1;
};
ValueAxis ChooseValueAxis(const Line& line);
// The same for two different values.
ValueAxis RoundAxis(double low, double high);

// An SVG element, over the dates of all the trend's nights. The page's style gives it its colours.
std::string DrawChart(const Trend& trend, const Line& line);

}  // namespace benchlane::client
