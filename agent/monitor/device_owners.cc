#include "agent/monitor/device_owners.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "agent/devices/drivers.h"
#include "agent/monitor/labels.h"

namespace benchlane::agent {
namespace {

// A driver takes a while to free what an ended task had.
constexpr int64_t kSettleNs = 5'000'000'000;
// No process that has ended stays listed this long.
constexpr int64_t kStrangerNs = 30'000'000'000;
// Nor this long after it has left /proc.
constexpr int64_t kOutnumberedNs = 10'000'000'000;
constexpr int kMostUnanswered = 3;
// Linux keeps no more of a process's name.
constexpr size_t kProcessNameBytes = 15;

bool IsTolerated(const watch::Process& process, const Tolerance& tolerance) {
  const auto names_it = [&](absl::string_view name) {
    return name.substr(0, kProcessNameBytes) == process.name();
  };
  return std::ranges::any_of(tolerance.processes, names_it);
}

const watch::Process* FindOwnedBy(watch::Process::Owner owner, const watch::DeviceSample& sample) {
  const watch::Process* lowest = nullptr;
  for (const watch::Process& process : sample.table().processes()) {
    if (process.owner() != owner) continue;
    if (lowest == nullptr || process.pid() < lowest->pid()) lowest = &process;
  }
  return lowest;
}

}  // namespace

bool IsMemoryTaken(const v1::Device& device, const Tolerance& tolerance,
                   const watch::DeviceSample& sample) {
  const std::optional<int64_t> idle =
      tolerance.idle_memory_mb ? tolerance.idle_memory_mb : IdleMemoryMb(device);
  if (!idle || !sample.reading().has_memory_used_mb()) return false;
  int64_t allowed = *idle;
  for (const watch::Process& process : sample.table().processes()) {
    if (process.owner() != watch::Process::OWNER_TOLERATED &&
        process.owner() != watch::Process::OWNER_DESKTOP) {
      continue;
    }
    if (!process.has_memory_mb()) return false;
    allowed += process.memory_mb();
  }
  return sample.reading().memory_used_mb() > static_cast<float>(allowed);
}

std::optional<int64_t> IdleMemoryMb(const v1::Device& device) {
  const VendorDriver* driver = DriverOf(device);
  if (driver == nullptr || driver->idle_memory_mb == nullptr || device.shares_memory())
    return std::nullopt;
  return driver->idle_memory_mb(device);
}

void DeviceOwners::JudgeHealth(watch::DeviceSample& sample) {
  unanswered_ = sample.health().empty() ? std::min(unanswered_ + 1, kMostUnanswered) : 0;
  if (unanswered_ == kMostUnanswered) sample.set_fault("the driver keeps failing to read it");
  if (!sample.has_uncorrected_errors()) return;
  // The count starts again when the GPU is reset.
  const uint64_t known =
      std::min(uncorrected_errors_.value_or(UINT64_MAX), uint64_t{sample.uncorrected_errors()});
  uncorrected_errors_ = known;
  if (sample.uncorrected_errors() > known && sample.fault().empty()) {
    sample.set_health("critical");
    sample.set_fault("its memory had an error that ECC could not correct; reset the GPU");
  }
}

void DeviceOwners::JudgeOwners(const std::optional<Holder>& holder, const Tolerance& tolerance,
                               watch::DeviceSample& sample) {
  if (!sample.has_table()) return;
  std::set<int> former;
  std::map<int, int64_t> strangers;
  for (watch::Process& process : *sample.mutable_table()->mutable_processes()) {
    const int pid = process.pid();
    const auto stranger = strangers_.find(pid);
    const bool tolerated = process.traced() && IsTolerated(process, tolerance);
    if (process.only_draws() && process.tasks().empty() && !tolerated && !former_.contains(pid)) {
      process.set_owner(watch::Process::OWNER_DESKTOP);
    } else if (process.traced()) {
      const bool own = holder && std::ranges::count(process.tasks(), holder->folder) != 0;
      if (own) former.insert(pid);
      process.set_owner(own         ? watch::Process::OWNER_HOLDER
                        : tolerated ? watch::Process::OWNER_TOLERATED
                                    : watch::Process::OWNER_FOREIGN);
    } else if (former_.contains(pid)) {
      former.insert(pid);
    } else if (stranger != strangers_.end()) {
      // Whoever it is, it was there when no task was.
      strangers.insert(*stranger);
      if (sample.at_ns() - stranger->second >= kStrangerNs) {
        process.set_owner(watch::Process::OWNER_FOREIGN);
      }
    } else if (!holder || holder->ended) {
      strangers[pid] = sample.at_ns();
    }
  }
  former_ = std::move(former);
  strangers_ = std::move(strangers);
}

void DeviceOwners::JudgeUntraced(watch::DeviceSample& sample) {
  if (!sample.has_table()) return;
  std::vector<watch::Process*> untraced;
  for (watch::Process& process : *sample.mutable_table()->mutable_processes()) {
    if (!process.traced() && !process.only_draws() && !former_.contains(process.pid()))
      untraced.push_back(&process);
  }
  const int ours = sample.table().could_be_ours();
  if (!sample.table().has_could_be_ours() || std::ssize(untraced) <= ours)
    return outnumbered_ns_.reset();
  if (!outnumbered_ns_) outnumbered_ns_ = sample.at_ns();
  for (watch::Process* process : untraced) {
    if (ours == 0 && process->has_namesake()) process->set_owner(watch::Process::OWNER_FOREIGN);
  }
  // Which of them it is cannot be known. The newest is the likeliest.
  if (sample.at_ns() - *outnumbered_ns_ >= kOutnumberedNs) {
    std::ranges::max(untraced, {}, &watch::Process::pid)->set_owner(watch::Process::OWNER_FOREIGN);
  }
}

std::string DeviceOwners::Judge(const v1::Device& device, const std::optional<Holder>& holder,
                                const Tolerance& tolerance, watch::DeviceSample& sample) {
  JudgeHealth(sample);
  JudgeOwners(holder, tolerance, sample);
  JudgeUntraced(sample);
  if (holder) last_held_ns_ = sample.at_ns();
  if (!sample.fault().empty()) {
    in_use_ = memory_taken_ = false;
    return problem_ = sample.fault();
  }
  if (sample.health().empty()) return problem_;
  const bool free = !last_held_ns_ || sample.at_ns() - *last_held_ns_ >= kSettleNs;
  const watch::Process* process = FindOwnedBy(watch::Process::OWNER_FOREIGN, sample);
  if (process == nullptr && free) process = FindOwnedBy(watch::Process::OWNER_UNKNOWN, sample);
  in_use_ = process != nullptr;
  memory_taken_ = !in_use_ && free && IsMemoryTaken(device, tolerance, sample);
  if (in_use_) return problem_ = "in use by " + ProcessName(*process);
  return problem_ = memory_taken_ ? "its memory is in use, though no process is seen on it" : "";
}

}  // namespace benchlane::agent
