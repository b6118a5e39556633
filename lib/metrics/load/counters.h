#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

// Counters in Prometheus's text format.
namespace benchlane::metrics {

// Whether it is a name, perhaps with labels as in `requests_total{code="200"}`.
bool IsCounterName(const std::string& counter);

// The sum of the page's series that have the counter's name and at least its labels. A series
// appears with its first event, so it is 0 if they all have other values for those labels. Absent
// if there is none.
std::optional<double> SumOfCounter(absl::string_view page, const std::string& counter);

}  // namespace benchlane::metrics
