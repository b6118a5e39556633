#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/format/listing.h"

namespace benchlane::client::ui {

// A metric's steps as {count, steps, values}, thinned to about `most` and the step `keep`.
Json CurveJson(const std::vector<double>& values, std::optional<int64_t> keep = std::nullopt,
               size_t most = 1200);

}  // namespace benchlane::client::ui
