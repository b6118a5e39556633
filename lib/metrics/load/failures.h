#pragma once

#include <string>

#include "absl/strings/str_format.h"

// Failed requests drop out of the percentiles, so a server that sheds load looks fast.
namespace benchlane::metrics {

inline constexpr char kFailedRequests[] = "failed_requests";
inline constexpr char kCompletedRequests[] = "completed_requests";

// "" if the share is allowed. `completed` is NaN where it is not known.
inline std::string WhyTooManyFailed(double failed, double completed, double allowed) {
  if (failed <= 0 || (completed > 0 && failed <= allowed * (failed + completed) * (1 + 1e-12)))
    return "";
  if (!(completed >= 0))
    return absl::StrFormat("%.0f requests failed, and there is no %s", failed, kCompletedRequests);
  return absl::StrFormat("%.0f of %.0f requests failed", failed, failed + completed);
}

}  // namespace benchlane::metrics
