#include "lib/trace/profile.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/trace/collectives.h"
#include "lib/trace/names.h"
#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {
namespace {

void KeepKernels(int most, v1::Timeline& timeline) {
  const int dropped = timeline.kernels_size() - most;
  if (dropped <= 0) return;
  timeline.set_other_kernels(timeline.other_kernels() + dropped);
  for (int i = most; i < timeline.kernels_size(); ++i) {
    timeline.set_other_kernels_ns(
        AddLengths(timeline.other_kernels_ns(), timeline.kernels(i).total_ns()));
  }
  timeline.mutable_kernels()->DeleteSubrange(most, dropped);
}

void KeepOperators(int most, v1::Profile& profile) {
  if (profile.operators_size() <= most + 1) return;
  v1::KernelTime& others = *profile.mutable_operators(most);
  others.set_name(std::string(kOtherNames));
  for (int i = most + 1; i < profile.operators_size(); ++i) {
    others.set_total_ns(AddLengths(others.total_ns(), profile.operators(i).total_ns()));
    others.set_count(others.count() + profile.operators(i).count());
  }
  profile.mutable_operators()->DeleteSubrange(most + 1, profile.operators_size() - most - 1);
}

std::string NotUnderstood(const v1::Profile& profile) {
  return absl::StrCat("it has ", Count(profile.unknown_events(), "event"),
                      " of an unknown kind, which may be a device's work");
}

}  // namespace

bool RecordsCopies(const v1::Profile& profile) {
  return std::ranges::count(profile.warnings(), kNoCopiesWarning) == 0;
}

bool MissesKernels(const v1::Profile& profile) {
  return std::ranges::count(profile.warnings(), kMissingKernelsWarning) > 0 ||
         std::ranges::count(profile.warnings(), kLostKernelsWarning) > 0;
}

bool HasWholeGraphs(const v1::Profile& profile) {
  return std::ranges::count(profile.warnings(), kWholeGraphsWarning) > 0;
}

std::vector<const v1::Timeline*> DeviceTimelines(const v1::Profile& profile) {
  std::vector<const v1::Timeline*> timelines;
  for (const v1::Timeline& timeline : profile.devices()) timelines.push_back(&timeline);
  if (timelines.empty() && profile.has_all()) timelines.push_back(&profile.all());
  return timelines;
}

bool HasKernels(const v1::Timeline& timeline) {
  return timeline.compute_count() + timeline.communication_count() > 0;
}

std::vector<const v1::Timeline*> WorkingTimelines(const v1::Profile& profile,
                                                  bool kernels_elsewhere) {
  std::vector<const v1::Timeline*> timelines = DeviceTimelines(profile);
  if (kernels_elsewhere || HasKernels(profile.all())) {
    std::erase_if(timelines, [](const v1::Timeline* timeline) { return !HasKernels(*timeline); });
  }
  return timelines;
}

int64_t OperatorTime(const v1::Profile& profile) {
  int64_t sum = 0;
  for (const v1::KernelTime& time : profile.operators()) sum = AddLengths(sum, time.total_ns());
  return sum;
}

std::optional<std::string> WhyNoResult(const v1::Profile& profile) {
  if (profile.has_all() || profile.kind() == v1::Profile::KIND_CPU_ONLY) return std::nullopt;
  if (profile.cut_short()) return "the file is cut short before any kernel";
  if (profile.unknown_events() > 0) return NotUnderstood(profile);
  if (profile.kind() == v1::Profile::KIND_UNSPECIFIED) {
    return "the trace has no kernels and no operators";
  }
  return "a device was used, but the trace has no kernels; the profiler could not record them";
}

std::optional<std::string> WhyNotComparable(const v1::Profile& profile) {
  // Profilers write the host's events first, so a cut file may even seem to be of the CPU only.
  if (profile.cut_short()) return "the file is cut short";
  if (auto why = WhyNoResult(profile)) return why;
  if (profile.unknown_events() > 0) return NotUnderstood(profile);
  if (std::ranges::count(profile.warnings(), kLostKernelsWarning) > 0)
    return "the profiler lost some of its kernels";
  if (MissesKernels(profile)) return "most of its kernels are missing";
  const v1::Timeline& all = profile.all();
  const int64_t used = profile.has_all() ? all.compute_count() + all.communication_count() +
                                               all.memcpy_count() + all.memset_count()
                                         : profile.events();
  if (profile.skipped() > used / 100) return "too many of its events are damaged";
  return std::nullopt;
}

Bound BoundOf(const v1::Timeline& timeline) {
  const Bound parts[] = {{"compute", timeline.compute_ns()},
                         {"communication", timeline.exposed_communication_ns()},
                         {"copies", timeline.exposed_memory_ns()},
                         {"host", timeline.idle_ns()}};
  return *std::ranges::max_element(parts, {}, &Bound::ns);
}

bool HasCollectivesAsCompute(const v1::Profile& profile) {
  return std::ranges::any_of(profile.all().kernels(), [](const v1::KernelTime& kernel) {
    return kernel.kind() == v1::KernelTime::KIND_COMPUTE && Collectives().Includes(kernel.name());
  });
}

std::optional<std::string> WhyNoBound(const v1::Profile& profile, const v1::Timeline& timeline) {
  if (auto why = WhyNotComparable(profile)) return why;
  if (!profile.has_all()) return "the trace is of the CPU only";
  if (HasKernels(profile.all()) && !HasKernels(timeline)) return "the device ran no kernel";
  if (HasWholeGraphs(profile) && timeline.idle_ns() <= timeline.busy_ns())
    return "the device was mostly busy, but what its CUDA graphs did was not recorded";
  if (HasCollectivesAsCompute(profile)) {
    return "an earlier release took its collectives for compute; download it and profile the file";
  }
  return std::nullopt;
}

void TrimProfile(size_t bytes, v1::Profile& profile) {
  int most = std::max(profile.all().kernels_size(), profile.operators_size());
  while (most > 0 && profile.ByteSizeLong() > bytes) {
    most = most * 3 / 4;
    if (profile.has_all()) KeepKernels(most, *profile.mutable_all());
    for (v1::Timeline& timeline : *profile.mutable_devices()) KeepKernels(most, timeline);
    KeepOperators(most, profile);
  }
}

}  // namespace benchlane::trace
