#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/format/listing.h"

namespace benchlane::client::ui {

// A metric's steps as {count, steps, values}, thinned to about `most`. What is kept of each stretch
// is its least and greatest value and its first that is not finite, so no spike is lost. The ends
// and the step `keep` stay too.
Json CurveJson(const std::vector<double>& values, std::optional<int64_t> keep = std::nullopt,
               size_t most = 1200);

}  // namespace benchlane::client::ui
