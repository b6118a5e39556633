#include "lib/trace/kernel_totals.h"

#include <algorithm>

#include "lib/trace/event.h"
#include "lib/trace/nanoseconds.h"

namespace benchlane::trace {
namespace {

v1::KernelTime::Kind KindOfWork(Work work) {
  if (work == Work::kCompute) return v1::KernelTime::KIND_COMPUTE;
  if (work == Work::kCommunication) return v1::KernelTime::KIND_COMMUNICATION;
  return work == Work::kOperator ? v1::KernelTime::KIND_OPERATOR : v1::KernelTime::KIND_MEMORY;
}

// The mean over kernels, weighted by their time. Nothing unless nearly all of that time has a
// value.
template <typename ValueOf>
std::optional<double> MeanOverKernels(const std::vector<LabelTime>& times, ValueOf value_of) {
  double all = 0, known = 0, sum = 0;
  for (const LabelTime& time : times) {
    if (KindOfWork(time.label->work) == v1::KernelTime::KIND_MEMORY) continue;
    const auto weight = static_cast<double>(time.total_ns);
    all += weight;
    if (const std::optional<double> value = value_of(time)) {
      known += weight;
      sum += weight * *value;
    }
  }
  if (known == 0 || known < 0.95 * all) return std::nullopt;
  return sum / known;
}

}  // namespace

std::vector<v1::KernelTime> TimesByName(const std::vector<LabelTime>& times) {
  std::vector<v1::KernelTime> named;
  absl::flat_hash_map<std::pair<absl::string_view, int>, size_t> places;
  for (const LabelTime& time : times) {
    const v1::KernelTime::Kind kind = KindOfWork(time.label->work);
    const auto [place, added] = places.try_emplace({time.label->name, kind}, named.size());
    if (added) {
      named.emplace_back().set_name(Unescape(time.label->name));
      named.back().set_kind(kind);
    }
    v1::KernelTime& entry = named[place->second];
    entry.set_total_ns(AddLengths(entry.total_ns(), time.total_ns));
    entry.set_count(entry.count() + time.count);
  }
  std::ranges::sort(named, [](const v1::KernelTime& a, const v1::KernelTime& b) {
    if (a.total_ns() != b.total_ns()) return a.total_ns() > b.total_ns();
    return a.name() != b.name() ? a.name() < b.name() : a.kind() < b.kind();
  });
  return named;
}

void SetKernels(const std::vector<LabelTime>& times,
                const std::map<int64_t, DeviceProperties>& devices, v1::Timeline& timeline) {
  for (v1::KernelTime& kernel : TimesByName(times)) {
    if (!kernel.name().empty()) {
      *timeline.add_kernels() = std::move(kernel);
      continue;
    }
    // The names are gone, so each event stands for one.
    timeline.set_other_kernels(timeline.other_kernels() + kernel.count());
    timeline.set_other_kernels_ns(AddLengths(timeline.other_kernels_ns(), kernel.total_ns()));
  }
  const auto on_device = [&](const LabelTime& time) {
    const auto device = devices.find(time.device);
    return device == devices.end() ? std::nullopt : Occupancy(time.label->launch, device->second);
  };
  const auto on_sm80 = [](const LabelTime& time) { return OccupancyOnSm80(time.label->launch); };
  const auto estimated = [](const LabelTime& time) {
    const double estimate = time.label->launch.estimate;
    return estimate < 0 ? std::nullopt : std::optional(estimate);
  };
  if (const auto mean = MeanOverKernels(times, on_device)) timeline.set_occupancy_pct(*mean);
  if (const auto mean = MeanOverKernels(times, on_sm80)) timeline.set_occupancy_sm80_pct(*mean);
  if (const auto mean = MeanOverKernels(times, estimated)) {
    timeline.set_occupancy_in_trace_pct(*mean);
  }
}

}  // namespace benchlane::trace
