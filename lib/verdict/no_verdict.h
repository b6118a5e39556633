#pragma once

#include <optional>
#include <string>

#include "lib/verdict/pairing.h"

namespace benchlane::verdict {

// Why two sides have no verdict.
struct NoVerdict {
  v1::Verdict verdict = v1::VERDICT_FAILED;
  std::string reason;
};

// Absent if both sides made all the runs that give the metric.
std::optional<NoVerdict> WhyNotMeasured(const Match& match, const std::string& metric);

// Absent if a ratio can be taken of the row's samples. Also marks each side that has no sound
// value.
std::optional<NoVerdict> WhyNoRatio(const Match& match, const metrics::Labels& labels,
                                    v1::VerdictRow& row);

}  // namespace benchlane::verdict
