#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "agent/monitor/inventory.h"
#include "agent/monitor/probe_process.h"
#include "agent/supervisor/task_folder.h"

namespace benchlane::agent {

// Watches the machine's accelerators from a thread of its own, and keeps each task's journal. Only
// that thread waits for the helper. The methods are for the loop's thread.
class Monitor {
 public:
  struct View {
    v1::Inventory inventory;
    std::vector<v1::Reading> readings;
    // A device has failed or recovered, and the indices are yet to be read again.
    bool relisting = false;
    // The ids of the devices that have more memory in use than an idle one has.
    std::set<std::string> memory_held;
  };

  enum class Stage { kSetup, kCommand, kEnded };
  enum class Standing {
    kOpen,
    // Open, and one of its devices has failed.
    kFaulted,
    // Its journal is whole, or it was never followed.
    kClosed,
  };

  // `wake` is called when the inventory changes, when a journal is closed, and after every sweep
  // while somebody watches.
  Monitor(const DiscoveryOptions& discovery, const MonitorOptions& options,
          std::function<void()> wake);
  ~Monitor();

  // Returns after the first look at the drivers. Follow the tasks of an earlier agent before it.
  void Start();

  std::shared_ptr<const View> view();
  // The drivers are opened anew only while the agent is not `busy`, unless a device fails.
  void SetDemand(bool watched, bool busy);

  // Call it before the task starts, or its processes would be taken for intruders. `resumed` is for
  // one that an earlier agent started.
  void Follow(const TaskFolder& task, std::vector<std::string> device_ids, bool profiled,
              bool resumed);
  // For a task that has no device, and is watched only in case it takes one.
  void KeepOffDevices(const TaskFolder& task);
  // Each new stage brings a sweep at once.
  Standing Advance(const TaskFolder& task, Stage stage);
  void Drop(const TaskFolder& task);

 private:
  struct Followed {
    std::vector<std::string> device_ids;
    bool profiled = false;
    Stage stage = Stage::kSetup;
    bool faulted = false;
  };
  // By folder.
  using Tasks = std::map<std::string, Followed>;

  void Run();
  // These are called with `mutex_` held. Look lets go of it while it waits for the helper.
  void Look(std::unique_lock<std::mutex>& lock);
  bool IsSlow() const { return latest_ && latest_->slow(); }
  absl::Duration Period() const;
  absl::Duration Patience() const;
  bool IsTimeToRelist() const;
  watch::Request MakeRequest() const;
  void NoticeFaults(const watch::Sweep& sweep);
  void Absorb(watch::Sweep sweep, const Tasks& before);
  void Lapse(const std::string& why);
  void Record(const std::string& folder, Followed& task) const;
  void MarkIfStrayed(const std::string& folder, const std::vector<std::string>& device_ids) const;
  void Publish();
  void Hurry();

  const MonitorOptions options_;
  const std::function<void()> wake_;
  ProbeProcess probe_;  // The thread's own.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  DeviceInventory inventory_;
  Tasks tasks_;
  std::set<std::string> without_devices_;
  std::shared_ptr<const View> view_;
  // Absent during a lapse.
  std::optional<watch::Sweep> latest_;
  // Why the drivers cannot be asked, or "".
  std::string lapse_;
  std::set<std::string> faulty_when_listed_;
  absl::Duration listed_at_ = -absl::InfiniteDuration();
  absl::Duration looked_at_;
  absl::Duration busy_at_;
  // How long the last two sweeps took.
  absl::Duration took_, took_before_;
  absl::Duration back_off_;
  bool urgent_ = false;
  bool watched_ = false;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace benchlane::agent
