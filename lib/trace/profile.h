#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "benchlane/v1/profile.pb.h"

// Questions about an analysed trace.
namespace benchlane::trace {

// The warning of a profile whose memory figures are unknown, rather than 0.
inline constexpr absl::string_view kNoCopiesWarning =
    "a kernel table lists no copies, so their time counts as idle";

bool RecordsCopies(const v1::Profile& profile);

// The warning of a profile that has some kernels, but far fewer than its host launched.
inline constexpr absl::string_view kMissingKernelsWarning =
    "most of the kernels that were launched are not in the trace; they were captured into a graph "
    "that did not run, or the profiler lost them";

// That of one whose profiler admits a loss that shows in its counts.
inline constexpr absl::string_view kLostKernelsWarning =
    "the profiler lost kernels that were launched; let the program end by itself, or call "
    "cudaProfilerStop before it ends";

bool MissesKernels(const v1::Profile& profile);

// The warning of a profile that has CUDA graphs as blocks of busy time, which pass for compute.
inline constexpr absl::string_view kWholeGraphsWarning =
    "its CUDA graphs count as busy, but the kernels in them were not recorded; to see those, "
    "record with --cuda-graph-trace=node";

bool HasWholeGraphs(const v1::Profile& profile);

// One timeline for each device; none without device work.
std::vector<const v1::Timeline*> DeviceTimelines(const v1::Profile& profile);

bool HasKernels(const v1::Timeline& timeline);

// The devices that a mean is taken over. One that only copies or fills is not among them if another
// has kernels, in this trace or, by `kernels_elsewhere`, in one that it is averaged with.
std::vector<const v1::Timeline*> WorkingTimelines(const v1::Profile& profile,
                                                  bool kernels_elsewhere = false);

// The time that the host's threads spent in operators.
int64_t OperatorTime(const v1::Profile& profile);

// Why the trace has no figures, as a clause. Nothing if it has some.
std::optional<std::string> WhyNoResult(const v1::Profile& profile);

// Why its figures are too incomplete to set beside another's. Nothing if they are fit for that.
std::optional<std::string> WhyNotComparable(const v1::Profile& profile);

// The largest of the four parts that add up to a timeline.
struct Bound {
  // "host", "copies", "communication" or "compute".
  std::string name;
  int64_t ns = 0;
};
Bound BoundOf(const v1::Timeline& timeline);

// Whether it was stored by a release that took some of the collectives that are known today for
// compute. Its compute and communication then differ from what its trace gives now.
bool HasCollectivesAsCompute(const v1::Profile& profile);

// Why one of the profile's timelines must not be given a bound. Nothing if it may.
std::optional<std::string> WhyNoBound(const v1::Profile& profile, const v1::Timeline& timeline);

// Counts the shortest kernels and operators together until it serializes to at most `bytes`. What
// else it holds stays, and is under 128 KiB.
void TrimProfile(size_t bytes, v1::Profile& profile);

}  // namespace benchlane::trace
