#include "agent/tasks/allocation.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kHoldOutcome = absl::Seconds(1);
// The time left is reported in these steps, one short, to leave room for fetching and uploading.
constexpr absl::Duration kTimeLeftStep = absl::Seconds(30);
// For runs to end and the server to hear. Slurm kills after 30s by default.
constexpr absl::Duration kFarewell = absl::Seconds(15);

}  // namespace

Allocation::Allocation(const AllocationOptions& options, absl::Duration now)
    : options_(options), end_(now + options.time_left), now_(now), idle_since_(now) {}

void Allocation::Observe(const v1::SyncResponse* wanted, const HeldTasks& held, bool evicted,
                         absl::Duration now) {
  now_ = now;
  if (wanted == nullptr || !wanted->lanes().empty() || !held.empty()) idle_since_ = now;
  if (!over() && (evicted || now >= end_)) over_since_ = now;
  leaving_ |= over() || now - idle_since_ >= options_.idle_exit;
  if (options_.id.empty()) return;
  std::erase_if(ended_at_, [&](const auto& entry) { return !held.contains(entry.first); });
  for (const auto& [token, task] : held) {
    if (task.phase == Phase::kEnded) ended_at_.try_emplace(token, now);
  }
}

void Allocation::Report(v1::SyncRequest& report) const {
  report.set_leaving(leaving_);
  if (over()) {
    report.set_remaining_ms(0);
  } else if (end_ != absl::InfiniteDuration()) {
    const absl::Duration left = absl::Floor(end_ - now_, kTimeLeftStep) - kTimeLeftStep;
    // 0 would give up the lanes that it has.
    report.set_remaining_ms(std::max<int64_t>(absl::ToInt64Milliseconds(left), 1));
  }
}

bool Allocation::Allows(const Action& action) const {
  if (over()) return action.kind == Action::kStop || action.kind == Action::kSendLog;
  const auto ended = ended_at_.find(action.name);
  return action.kind != Action::kDeliver || ended == ended_at_.end() ||
         now_ - ended->second >= kHoldOutcome;
}

std::string Allocation::WhyEnd(bool dismissed, const HeldTasks& held) const {
  if (!over_since_) {
    return leaving_ && dismissed ? "it was idle for " + FormatSpan(options_.idle_exit) : "";
  }
  const bool running =
      std::ranges::any_of(held, [](const auto& task) { return task.second.supervised; });
  return (dismissed && !running) || now_ - *over_since_ >= kFarewell ? "its allocation has ended"
                                                                     : "";
}

void KeepToAllocation(const AllocationOptions& options, const Environment& inherited,
                      v1::Inventory& inventory) {
  if (!options.devices) return;
  for (const vendors::Vendor& vendor : vendors::All()) {
    const std::string& variable = vendor.visibility_variable;
    auto& devices = *inventory.mutable_devices();
    const auto is_vendors = [&](const v1::Device& each) { return each.vendor() == vendor.name; };
    const int64_t seen = std::ranges::count_if(devices, is_vendors);
    // Slurm lists all of a whole node's GPUs, although none was asked for.
    if ((inherited.contains(variable) && *options.devices > 0) || seen <= *options.devices)
      continue;
    devices.erase(std::remove_if(devices.begin(), devices.end(), is_vendors), devices.end());
    const std::string doubt =
        *options.devices == 0 ? "" : absl::StrCat(", and ", variable, " does not say which");
    inventory.add_notes(absl::StrCat(vendor.name, ": none of ", Count(seen, "device"),
                                     " is offered: the allocation holds ", *options.devices,
                                     doubt));
  }
}

}  // namespace benchlane::agent
