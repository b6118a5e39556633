#pragma once

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "lib/base/text.h"
#include "lib/metrics/limits.h"

namespace benchlane::metrics {

// Whether benchlane measures this metric itself.
inline bool IsBuiltInMetric(absl::string_view name) {
  return name == "wall_time" || name == "peak_rss";
}

// Whether a comparison can judge this figure of the devices. A job's own metric may take its name.
inline bool IsDeviceCost(absl::string_view name) {
  return name == "energy" || name == "device_memory";
}

inline constexpr char kTimeToReady[] = "time_to_ready";
// Of the loads that met the SLO: the most throughput, and the highest. Both are 0 if none did.
inline constexpr char kSloThroughput[] = "slo_throughput";
inline constexpr char kSloLoad[] = "slo_load";

// Whether it has the name of a trace's figure. Those are all that a profile run adds to a result.
inline bool IsProfileMetric(absl::string_view name) { return absl::StartsWith(name, "profile_"); }

// Whether benchlane records it without being asked.
inline bool IsSideMetric(absl::string_view name) {
  return IsBuiltInMetric(name) || IsDeviceCost(name) || IsProfileMetric(name) ||
         name == "duet_elapsed" || name == "duet_idle" || name == "duet_blocked" ||
         name == "duet_overlapped" || name == "duet_unsure" || name == "device_utilisation" ||
         name == "tensor_activity" || name == "fp16_activity" || name == "fp32_activity" ||
         name == "fp64_activity";
}

// The figures of a trace that a comparison can judge.
inline constexpr const char* kProfileTimes[] = {
    "profile_total",   "profile_busy",          "profile_idle",
    "profile_compute", "profile_communication", "profile_exposed_communication",
    "profile_memory",  "profile_operators"};

inline bool IsMetricName(absl::string_view name) {
  return !name.empty() && name.size() <= kMaxMetricNameBytes && Printable(name) == name;
}

}  // namespace benchlane::metrics
