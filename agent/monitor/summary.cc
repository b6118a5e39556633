#include "agent/monitor/summary.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/monitor/labels.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

// Of the 1 MiB that a task's telemetry may take. The rest is for its figures and disturbances.
constexpr size_t kTimelineBytes = 896 << 10;

bool IsIdleWhileProfiled(const v1::Device& device) {
  const vendors::Vendor* vendor = vendors::Find(device.vendor());
  return vendor != nullptr && vendor->idle_while_profiled;
}

}  // namespace

Summary::Summary(TaskFacts task) : task_(std::move(task)), timeline_(kTimelineBytes) {
  for (const v1::Device& device : task_.devices) {
    watched_.push_back(
        {device, DeviceUsage(task_.command.value_or(Span())), Incidents(device, task_.command)});
  }
}

void Summary::Add(const watch::Entry& entry) {
  if (!entry.lapse().empty()) lapses_.insert(entry.lapse());
  v1::Telemetry::Sample moment;
  for (const watch::DeviceSample& sample : entry.sweep().devices()) {
    const auto watched = std::ranges::find(watched_, sample.reading().device_id(),
                                           [](const Watched& each) { return each.device.id(); });
    if (watched == watched_.end()) continue;
    watched->usage.Add(sample, entry.period_ns());
    watched->incidents.Add(sample, entry.period_ns());
    if (task_.command && task_.command->Holds(sample.at_ns()))
      watched->presence.Add(
          sample, /*shows_load=*/!IsIdleWhileProfiled(watched->device) || !task_.profiled);
    if (!sample.meter().empty()) {
      watched->meter = sample.meter();
      watched->chips_on_meter = sample.chips_on_meter();
    }
    if (sample.health().empty()) continue;
    v1::Reading& reading = *moment.add_readings() = sample.reading();
    if (task_.profiled && IsIdleWhileProfiled(watched->device)) reading.clear_utilisation_pct();
  }
  const int64_t at = entry.sweep().at_ns();
  if (!task_.command || !task_.command->Holds(at) || moment.readings().empty()) return;
  moment.set_at_ms((at - task_.command->begin) / 1'000'000);
  timeline_.Add(std::move(moment));
}

v1::DeviceUse Summary::UseOf(const Watched& watched) const {
  v1::DeviceUse use = watched.usage.Use();
  use.set_device_id(watched.device.id());
  // A run of any kind may start a profiler of its own.
  if (IsIdleWhileProfiled(watched.device) && (task_.profiled || use.mean_utilisation_pct() == 0)) {
    use.clear_mean_utilisation_pct();
  }
  if (watched.meter.empty()) return use;
  if (std::ranges::count(watched_, watched.meter, &Watched::meter) < watched.chips_on_meter) {
    // The meter counts another's chip too.
    use.clear_energy_j();
    use.clear_energy_estimated();
  } else if (!use.has_energy_j()) {
    use.set_energy_shared(std::ranges::any_of(watched_, [&](const Watched& other) {
      return other.meter == watched.meter && other.usage.Use().has_energy_j();
    }));
  }
  return use;
}

void Summary::AddNotes(watch::Findings& findings) const {
  int64_t unwatched = 0;
  std::set<std::string> blind_spots;
  for (const Watched& watched : watched_) {
    unwatched = std::max(unwatched, watched.usage.UnwatchedNs());
    blind_spots.insert(watched.incidents.BlindSpot());
  }
  blind_spots.erase("");
  if (unwatched > 0) {
    findings.add_notes(
        absl::StrCat("its devices were not watched for ", FormatSpan(absl::Nanoseconds(unwatched)),
                     lapses_.empty() ? "" : " (" + absl::StrJoin(lapses_, "; ") + ")",
                     ", so interference may have gone unnoticed"));
  }
  for (const std::string& spot : blind_spots) {
    findings.add_notes(spot + ", so somebody else's may have gone unnoticed");
  }
  std::vector<Presence> lane;
  for (const Watched& watched : watched_) {
    lane.push_back(watched.presence);
    if (watched.incidents.drawers().empty()) continue;
    findings.add_notes(
        absl::StrCat(DeviceName(watched.device), " also drew for ",
                     Shorten(absl::StrJoin(watched.incidents.drawers(), ", "), 200)));
  }
  std::vector<std::string> idle;
  for (const Watched& watched : watched_) {
    if (watched.presence.WasIdle(lane)) idle.push_back(DeviceName(watched.device));
  }
  if (!idle.empty()) {
    findings.add_notes(absl::StrCat("it left ", absl::StrJoin(idle, ", "), " idle, of the ",
                                    Count(std::ssize(watched_), "device"), " that it was given"));
  }
}

watch::Findings Summary::Finish() const {
  watch::Findings findings;
  v1::Telemetry& telemetry = *findings.mutable_telemetry();
  telemetry.mutable_samples()->Assign(timeline_.samples().begin(), timeline_.samples().end());
  for (const Watched& watched : watched_) {
    if (task_.command) *telemetry.add_devices() = UseOf(watched);
    for (const auto& [kind, disturbance] : watched.incidents.disturbances()) {
      *telemetry.add_disturbances() = disturbance;
    }
  }
  if (task_.command) AddNotes(findings);
  return findings;
}

}  // namespace benchlane::agent
