#include "agent/monitor/incidents.h"

#include <utility>

#include "agent/monitor/labels.h"

namespace benchlane::agent {

void Incidents::Note(v1::Disturbance::Kind kind, const std::string& text) {
  if (found_.contains(kind)) return;
  v1::Disturbance& disturbance = found_[kind];
  disturbance.set_kind(kind);
  disturbance.set_device_id(device_.id());
  disturbance.set_text(text);
}

void Incidents::NoteThrottling(const std::string& reason) {
  Note(v1::Disturbance::KIND_THROTTLING,
       absl::StrCat(DeviceName(device_), " was throttled (", reason, ")"));
}

bool Incidents::Rose(std::optional<Counter>& counter, Counter now, int64_t period_ns) const {
  const std::optional<Counter> before = std::exchange(counter, now);
  if (!before || !command_ || now.value <= before->value) return false;
  const Span between{before->at_ns, now.at_ns};
  const int64_t inside = command_->Overlap(between);
  const int64_t outside = between.length() - inside;
  // Throttling within moments of the command counts. Further off, only what cannot fit there does.
  return inside > 0 && (outside <= LongestPause(period_ns) ||
                        now.value - before->value > static_cast<uint64_t>(outside));
}

void Incidents::AddProcesses(const watch::DeviceSample& sample) {
  answered_ |= !sample.health().empty();
  had_table_ |= sample.has_table();
  std::set<int> unknown;
  for (const watch::Process& process : sample.table().processes()) {
    if (process.owner() == watch::Process::OWNER_FOREIGN) {
      Note(v1::Disturbance::KIND_FOREIGN_PROCESS,
           absl::StrCat(ProcessName(process), " was on ", DeviceName(device_)));
    } else if (process.owner() == watch::Process::OWNER_DESKTOP) {
      // An X server keeps a few MiB on every GPU, also on those that have no screen.
      if ((!process.has_memory_mb() || process.memory_mb() >= 16) && drawers_.size() < 50)
        drawers_.insert(process.traced() ? process.name()
                                         : absl::StrCat("process ", process.pid()));
    } else if (process.owner() == watch::Process::OWNER_UNKNOWN && !past_end_) {
      unknown.insert(process.pid());
      unknown_stayed_ |= unknown_.contains(process.pid());
    }
  }
  unknown_ = std::move(unknown);
}

void Incidents::Add(const watch::DeviceSample& sample, int64_t period_ns) {
  if (past_end_) return;
  const int64_t at = sample.at_ns();
  past_end_ = command_ && at > command_->end;
  // The sample that closes a task speaks for its last moments, unless it came late.
  const bool timely = !command_ || at <= command_->end + std::max(period_ns, kSecondNs);
  // A command that a fault ends may be gone well before the sick driver answers.
  const bool telling = !command_ || at <= command_->end + 5 * LongestPause(period_ns);
  if (telling && !sample.fault().empty()) {
    Note(v1::Disturbance::KIND_DEVICE_FAULT,
         absl::StrCat(DeviceName(device_), " failed: ", sample.fault()));
  }
  if (command_ && timely && at >= command_->begin) {
    AddProcesses(sample);
    slowed_since_ = sample.slowed() ? slowed_since_.value_or(at) : std::optional<int64_t>();
    if (sample.throttled() || (!past_end_ && at - slowed_since_.value_or(at) > period_ns / 2))
      NoteThrottling(sample.reading().throttle());
  }
  if (sample.has_thermal_ns() && Rose(thermal_, {at, sample.thermal_ns()}, period_ns)) {
    NoteThrottling("thermal");
  }
  if (sample.has_power_brake_ns() && Rose(power_brake_, {at, sample.power_brake_ns()}, period_ns)) {
    NoteThrottling("power brake");
  }
}

std::string Incidents::BlindSpot() const {
  if (answered_ && !had_table_) return "the driver gave no list of processes";
  return unknown_stayed_ ? "the driver listed a process that the agent cannot see" : "";
}

}  // namespace benchlane::agent
