#include "lib/trace/summarise.h"

#include <algorithm>

#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/trace/device_work.h"
#include "lib/trace/foreign.h"
#include "lib/trace/kernel_totals.h"
#include "lib/trace/names.h"
#include "lib/trace/nanoseconds.h"
#include "lib/trace/profile.h"
#include "lib/trace/self_time.h"
#include "lib/trace/unknown_events.h"

namespace benchlane::trace {
namespace {

void SetTimelines(const DeviceWork& work, Recording& recording, v1::Profile& profile) {
  const auto model_of = [&](int64_t device) {
    const auto found = recording.devices.find(device);
    return found == recording.devices.end() ? "" : found->second.model;
  };
  v1::Timeline& all = *profile.mutable_all() = work.all.Finish(recording.work.labels);
  SetKernels(work.times, recording.devices, all);
  all.set_device(work.by_device.begin()->first);
  all.set_model(model_of(all.device()));
  if (work.by_device.size() == 1) return;
  if (work.by_device.size() > kMaxDevices) {
    recording.warnings.push_back(
        absl::StrCat("its ", work.by_device.size(), " devices are given only as one timeline"));
    return;
  }
  for (const auto& [device, sweep] : work.by_device) {
    v1::Timeline& timeline = *profile.add_devices() = sweep.Finish(recording.work.labels);
    timeline.set_device(device);
    timeline.set_model(model_of(device));
    if (timeline.model() != all.model()) all.clear_model();
    std::vector<LabelTime> own;
    std::ranges::copy_if(work.times, std::back_inserter(own),
                         [&](const LabelTime& time) { return time.device == timeline.device(); });
    SetKernels(own, recording.devices, timeline);
  }
}

absl::Status SetOperators(LabelledSpans& operators, Recording& recording, v1::Profile& profile) {
  SelfTimes times(operators.labels);
  RETURN_IF_ERROR(operators.spans.Drain([&](const Span& span) {
    if (!SkipLostStart(span, recording)) times.Add(span);
  }));
  std::vector<LabelTime> totals = std::move(times).Finish();
  std::ranges::copy(recording.operator_totals, std::back_inserter(totals));
  std::optional<v1::KernelTime> others;
  for (v1::KernelTime& time : TimesByName(totals)) {
    (time.name().empty() ? others.emplace() : *profile.add_operators()) = std::move(time);
  }
  if (others) {
    others->set_name(std::string(kOtherNames));
    *profile.add_operators() = *others;
  }
  return absl::OkStatus();
}

// Each version of CANN has task types of its own, so our reading is checked against Ascend's.
void CheckAscendCompute(const Recording& recording, v1::Profile& profile) {
  int64_t ours = 0;
  for (const v1::Timeline* timeline : DeviceTimelines(profile)) {
    ours = AddLengths(ours, timeline->compute_ns());
  }
  // Ascend takes any collective that is not HCCL's for compute.
  for (const v1::KernelTime& kernel : profile.all().kernels()) {
    const bool hccl = IsHcclName(kernel.name()) || IsHcclTask(kernel.name());
    if (kernel.kind() == v1::KernelTime::KIND_COMMUNICATION && !hccl) {
      ours = AddLengths(ours, kernel.total_ns());
    }
  }
  const int64_t theirs = recording.ascend_computing_ns;
  if (theirs == 0 || recording.cut_short || std::abs(ours - theirs) <= theirs / 100) return;
  profile.add_warnings(absl::StrCat("its own overlap analysis has ", FormatMilliseconds(theirs),
                                    " ms of compute, not ", FormatMilliseconds(ours),
                                    "; look for tasks among the kernels that only wait"));
}

void WarnOfUnknownEvents(const UnknownByPlace& unknown, v1::Profile& profile) {
  if (unknown.elsewhere.count > 0) {
    profile.add_warnings(absl::StrCat("did not understand ",
                                      Count(unknown.elsewhere.count, "event"),
                                      " that may be a device's work: ", unknown.elsewhere.kinds));
  }
  // Beside device work, nothing of the host's is reported.
  if (unknown.on_host.count > 0 && !profile.has_all()) {
    profile.add_warnings(absl::StrCat("did not understand ",
                                      Count(unknown.on_host.count, "host event"),
                                      ", which no figure includes: ", unknown.on_host.kinds));
  }
}

void SetWarnings(const Recording& recording, v1::Profile& profile) {
  if (recording.cut_short) {
    profile.add_warnings("the file is cut short, so the figures cover only a part of the trace");
  }
  if (profile.skipped() > 0) {
    profile.add_warnings(absl::StrCat("skipped ", Count(profile.skipped(), "damaged event")));
  }
  if (const int64_t harmless = recording.skipped - profile.skipped(); harmless > 0) {
    profile.add_warnings(absl::StrCat("skipped ", Count(harmless, "damaged host event"),
                                      ", which no figure depends on"));
  }
  if (recording.repaired > 0) {
    profile.add_warnings(
        absl::StrCat("repaired ", Count(recording.repaired, "malformed or overlong event")));
  }
  if (profile.has_all() ? recording.work.labels.overflowed()
                        : recording.operators && recording.operators->labels.overflowed()) {
    profile.add_warnings("it has too many names; those that came last are counted together");
  }
  // A launch may show twice, in the runtime and in the driver, and the last ones may still wait.
  const int64_t kernels = profile.all().compute_count() + profile.all().communication_count();
  if (kernels > 0 && kernels < recording.launch_calls / 4 && !recording.cut_short) {
    profile.add_warnings(std::string(kMissingKernelsWarning));
  }
  for (const std::string& warning : recording.warnings) {
    if (std::ranges::count(profile.warnings(), warning) == 0) profile.add_warnings(warning);
  }
  if (!recording.options.step.empty() && !recording.marks_named_steps)
    profile.add_warnings("a step's name is for Nsight's exports; this trace goes by its own marks");
  const bool of_xla = std::ranges::any_of(recording.processes, [](const auto& process) {
    return process.second.name.starts_with("/device:") || process.second.name == "/host:CPU";
  });
  if (of_xla) profile.add_warnings(kXlaProfile);
  if (profile.has_all()) CheckAscendCompute(recording, profile);
  if (profile.kind() == v1::Profile::KIND_CPU_ONLY && !recording.devices.empty() &&
      !recording.cut_short) {
    profile.add_warnings(
        "the machine has a GPU, but no kernel was recorded; to profile it, add "
        "ProfilerActivity.CUDA to the activities and check that CUPTI loads");
  }
}

}  // namespace

absl::StatusOr<v1::Profile> Summarise(Recording& recording) {
  ASSIGN_OR_RETURN(const DeviceWork work, SweepWork(recording));
  const bool has_kernels =
      work.all.count(Work::kCompute) + work.all.count(Work::kCommunication) > 0;
  const UnknownByPlace unknown = CountUnknownEvents(recording);
  v1::Profile profile;
  profile.set_unknown_events(unknown.elsewhere.count);
  // Copies alone are the whole story only if no kernel was launched.
  if (has_kernels || (!work.all.empty() && !recording.launched)) {
    profile.set_kind(v1::Profile::KIND_DEVICE);
    SetTimelines(work, recording, profile);
    if (!has_kernels) recording.warnings.emplace_back("it has copies, but no kernels");
  } else {
    if (recording.operators)
      RETURN_IF_ERROR(SetOperators(*recording.operators, recording, profile));
    if (profile.unknown_events() > 0) {
      profile.set_kind(v1::Profile::KIND_UNKNOWN);
    } else if (recording.launched) {
      profile.set_kind(v1::Profile::KIND_NO_KERNELS);
    } else if (!profile.operators().empty()) {
      profile.set_kind(v1::Profile::KIND_CPU_ONLY);
    }
  }
  if (profile.has_all() || recording.launched) {
    profile.set_platform(recording.platform.empty() ? "cuda" : recording.platform);
  }
  if (recording.rank) profile.set_rank(*recording.rank);
  profile.set_steps(CountSteps(recording));
  profile.set_events(recording.events);
  profile.set_skipped(recording.skipped - (profile.has_all() ? recording.skipped_on_host : 0));
  profile.set_cut_short(recording.cut_short);
  SetWarnings(recording, profile);
  WarnOfUnknownEvents(unknown, profile);
  return profile;
}

}  // namespace benchlane::trace
