#pragma once

#include <string>
#include <vector>

#include "absl/types/span.h"
#include "benchlane/v1/history.pb.h"
#include "lib/format/listing.h"

namespace benchlane::client {

// "2 x NVIDIA A100"; for an unknown model, "8 devices" or nothing.
std::string DevicesOfSeries(const v1::Series& series);
// A git hash is cut short; an imported label such as a version is not.
std::string CommitOfPoint(const v1::Point& point);
// The keys that say which series a record belongs to.
Json SeriesKeyJson(const v1::Series& series);
Json PointJson(const v1::Point& point);
Json BetterJson(v1::Better better);

// A bar for each value from the least to the greatest, "×" for one that is disturbed, excluded or
// not finite, and "│" before one that has marks.
std::string Sparkline(absl::Span<const v1::Point* const> points);

// For people, each series under its sparkline with its `last` points and earlier ones that have
// marks. JSON nests the points in their series; CSV has a row a point, and can be imported.
std::string RenderHistory(const std::vector<v1::Series>& all, size_t last, Format format);

}  // namespace benchlane::client
