#include "agent/monitor/monitor.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "agent/monitor/journal.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

// In periods.
constexpr int kIdlePause = 5;
constexpr int kShortestListing = 3;
constexpr int kQuietBeforeRelisting = 10;
constexpr int kRelistingWhileMissing = 30;
constexpr int kRelisting = 300;
constexpr int kLongestBackOff = 60;
// npu-smi takes seconds, and has a timeout of its own.
constexpr absl::Duration kSlowPeriod = absl::Seconds(10);
constexpr absl::Duration kSlowPatience = absl::Seconds(20);

}  // namespace

Monitor::Monitor(const DiscoveryOptions& discovery, const MonitorOptions& options,
                 std::function<void()> wake)
    : options_(options),
      wake_(std::move(wake)),
      probe_(discovery),
      inventory_(discovery, options.tolerance, CurrentEnvironment()),
      view_(std::make_shared<View>(View{inventory_.inventory()})) {}

Monitor::~Monitor() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Monitor::Start() {
  std::unique_lock lock(mutex_);
  Look(lock);
  thread_ = std::thread([this] { Run(); });
}

std::shared_ptr<const Monitor::View> Monitor::view() {
  const std::lock_guard lock(mutex_);
  return view_;
}

void Monitor::SetDemand(bool watched, bool busy) {
  const std::lock_guard lock(mutex_);
  if (busy) busy_at_ = Monotonic();
  if (std::exchange(watched_, watched) != watched && watched) Hurry();
}

void Monitor::Follow(const TaskFolder& task, std::vector<std::string> device_ids, bool profiled,
                     bool resumed) {
  const std::lock_guard lock(mutex_);
  Followed& followed = tasks_[task.path()] = {std::move(device_ids), profiled};
  if (resumed) {
    watch::Entry entry;
    entry.set_lapse("the agent was restarted");
    AppendToJournal(task, entry);
  } else {
    // The counters need a reading from before the start, which must not wait for one.
    Record(task.path(), followed);
  }
  IsSlow() ? changed_.notify_all() : Hurry();
}

void Monitor::KeepOffDevices(const TaskFolder& task) {
  const std::lock_guard lock(mutex_);
  without_devices_.insert(task.path());
}

Monitor::Standing Monitor::Advance(const TaskFolder& task, Stage stage) {
  const std::lock_guard lock(mutex_);
  const auto followed = tasks_.find(task.path());
  if (followed == tasks_.end()) return Standing::kClosed;
  if (stage == Stage::kEnded && !lapse_.empty()) {
    tasks_.erase(followed);
    return Standing::kClosed;
  }
  if (stage > followed->second.stage) {
    followed->second.stage = stage;
    if (stage == Stage::kEnded || !IsSlow()) Hurry();
  }
  return followed->second.faulted ? Standing::kFaulted : Standing::kOpen;
}

void Monitor::Drop(const TaskFolder& task) {
  const std::lock_guard lock(mutex_);
  tasks_.erase(task.path());
  without_devices_.erase(task.path());
}

void Monitor::Hurry() {
  urgent_ = true;
  changed_.notify_all();
}

absl::Duration Monitor::Period() const {
  return IsSlow() ? std::max(options_.period, kSlowPeriod) : options_.period;
}

absl::Duration Monitor::Patience() const {
  if (!probe_.running()) return options_.opening_patience();
  return options_.patience + (IsSlow() ? kSlowPatience : absl::ZeroDuration());
}

void Monitor::Run() {
  pthread_setname_np(pthread_self(), "monitor");
  for (std::unique_lock lock(mutex_); !closing_;) {
    const absl::Duration pause = !lapse_.empty()               ? back_off_
                                 : watched_ || !tasks_.empty() ? Period()
                                                               : kIdlePause * Period();
    const absl::Duration left = looked_at_ + pause - Monotonic();
    if (left > absl::ZeroDuration() && !(urgent_ && lapse_.empty())) {
      changed_.wait_for(lock, absl::ToChronoNanoseconds(left));
    } else {
      Look(lock);
    }
  }
}

// Devices come and go, and their modes change, but opening a driver could disturb a measurement.
bool Monitor::IsTimeToRelist() const {
  const absl::Duration now = Monotonic();
  const absl::Duration unit = options_.period;
  return tasks_.empty() && now - busy_at_ >= kQuietBeforeRelisting * unit &&
         now - listed_at_ >=
             (inventory_.has_missing() ? kRelistingWhileMissing : kRelisting) * unit;
}

watch::Request Monitor::MakeRequest() const {
  watch::Request request;
  request.mutable_skip()->Assign(inventory_.hidden().begin(), inventory_.hidden().end());
  std::set<std::string> activity;
  for (const v1::Device& device : inventory_.inventory().devices()) {
    if (watched_) activity.insert(device.id());
  }
  for (const auto& [folder, task] : tasks_) {
    for (const std::string& id : task.device_ids) {
      // A profiler may want the same counters.
      task.profiled ? void(activity.erase(id)) : void(activity.insert(id));
    }
  }
  request.mutable_activity()->Assign(activity.begin(), activity.end());
  return request;
}

void Monitor::Look(std::unique_lock<std::mutex>& lock) {
  urgent_ = false;
  looked_at_ = Monotonic();
  probe_.Reap();
  if (IsTimeToRelist()) {
    probe_.Stop();
  } else if (latest_ && !inventory_.has_accelerators() && tasks_.empty()) {
    return;
  }
  const Tasks before = tasks_;
  const watch::Request request = MakeRequest();
  const absl::Duration patience = Patience();
  lock.unlock();
  absl::StatusOr<watch::Sweep> sweep = probe_.Ask(request, patience);
  lock.lock();
  took_before_ = std::exchange(took_, sweep.ok() ? Monotonic() - looked_at_ : absl::ZeroDuration());
  if (sweep.ok()) {
    NoticeFaults(*sweep);
    Absorb(*std::move(sweep), before);
  } else {
    Lapse(ToUtf8(sweep.status().message()));
  }
  // A journal closes with a sweep that began after its task's end, or for want of one.
  const auto is_closed = [&](const auto& task) {
    const Tasks& known = lapse_.empty() ? before : tasks_;
    const auto then = known.find(task.first);
    return then != known.end() && then->second.stage == Stage::kEnded;
  };
  for (auto& [folder, task] : tasks_) {
    Record(folder, task);
    MarkIfStrayed(folder, task.device_ids);
  }
  for (const std::string& folder : without_devices_) MarkIfStrayed(folder, {});
  if (std::erase_if(tasks_, is_closed) != 0) wake_();
  Publish();
  if (!inventory_.has_accelerators()) probe_.Stop();
}

// When a device fails or recovers the others' indices may shift, and only a new helper would see
// it.
void Monitor::NoticeFaults(const watch::Sweep& sweep) {
  std::set<std::string> faulty;
  for (const watch::DeviceSample& sample : sweep.devices()) {
    const std::string& id = sample.reading().device_id();
    if (sample.health().empty() ? faulty_when_listed_.contains(id) : !sample.fault().empty()) {
      faulty.insert(id);
    }
  }
  if (sweep.has_inventory()) {
    faulty_when_listed_ = std::move(faulty);
    listed_at_ = Monotonic();
    return;
  }
  std::erase_if(faulty_when_listed_,
                [&](const auto& id) { return inventory_.hidden().contains(id); });
  // Only a recovery waits, which is enough to slow a device that keeps coming and going.
  if (!std::ranges::includes(faulty_when_listed_, faulty) ||
      (faulty != faulty_when_listed_ && Monotonic() - listed_at_ >= kShortestListing * Period())) {
    probe_.Stop();
    urgent_ = true;
  }
}

void Monitor::Absorb(watch::Sweep sweep, const Tasks& before) {
  // A task that was dropped meanwhile may still be in the sweep, as may one that began.
  Holders holders;
  for (const Tasks* tasks : {&before, &std::as_const(tasks_)}) {
    for (const auto& [folder, task] : *tasks) {
      if (tasks != &before && before.contains(folder)) continue;
      const bool ended = tasks == &before && task.stage == Stage::kEnded;
      for (const std::string& id : task.device_ids) {
        if (!ended || !holders.contains(id)) holders[id] = {folder, ended};
      }
    }
  }
  inventory_.Absorb(holders, sweep);
  latest_ = std::move(sweep);
  lapse_.clear();
  if (Monotonic() - listed_at_ > kLongestBackOff * options_.period) back_off_ = {};
}

void Monitor::Lapse(const std::string& why) {
  inventory_.Lapse(why);
  latest_.reset();
  lapse_ = why;
  looked_at_ = Monotonic();
  back_off_ = std::clamp(2 * back_off_, options_.period, kLongestBackOff * options_.period);
}

void Monitor::Record(const std::string& folder, Followed& task) const {
  watch::Entry entry;
  entry.set_lapse(lapse_);
  if (latest_) entry = inventory_.EntryFor(folder, task.device_ids, *latest_);
  // With many chips every sweep may take longer than the period. One that hangs is still a gap.
  entry.set_period_ns(absl::ToInt64Nanoseconds(std::max(Period(), std::min(took_, took_before_))));
  AppendToJournal(TaskFolder(folder), entry);
  task.faulted |= std::ranges::any_of(entry.sweep().devices(),
                                      [](const auto& sample) { return !sample.fault().empty(); });
}

void Monitor::MarkIfStrayed(const std::string& folder,
                            const std::vector<std::string>& device_ids) const {
  const std::string device = latest_ ? inventory_.StrayedTo(folder, device_ids, *latest_) : "";
  if (!device.empty()) ReplaceFile(TaskFolder(folder).strayed(), device).IgnoreError();
}

void Monitor::Publish() {
  View view{inventory_.inventory()};
  view.relisting = latest_ && inventory_.has_accelerators() && !probe_.running();
  if (latest_) {
    for (const watch::DeviceSample& sample : latest_->devices()) {
      if (sample.health().empty()) continue;
      if (FindDevice(view.inventory, sample.reading().device_id()) == nullptr) continue;
      view.readings.push_back(sample.reading());
      if (inventory_.IsMemoryHeld(sample)) view.memory_held.insert(sample.reading().device_id());
    }
  }
  const bool changed = view.inventory.SerializeAsString() != view_->inventory.SerializeAsString();
  view_ = std::make_shared<const View>(std::move(view));
  if (changed || watched_) wake_();
}

}  // namespace benchlane::agent
