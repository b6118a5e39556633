#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/monitor/monitor.h"
#include "agent/server_link.h"
#include "agent/supervisor/spawner.h"
#include "agent/tasks/container.h"
#include "agent/tasks/reconciler.h"

namespace benchlane::agent {

// Keeps the agent's tasks and carries out the reconciler's actions on them. Slow steps run on a
// pool, at most one for each task. All methods are for the loop's thread.
class Executor {
 public:
  // Takes over the tasks that an earlier agent left. `wake` is called when a slow step has ended.
  // Runs are pinned by the /sys under `pin_by`, if there is one.
  Executor(StateFolder& state, Workspaces& workspaces, ServerLink& link, Monitor& monitor,
           std::optional<fs::path> pin_by, ContainerHost containers, std::function<void()> wake);

  // Takes in the steps that ended, and looks at the disk.
  HeldTasks Observe();
  void Perform(const Action& action);

  // The server may have lost some of what it had, so every log's offset is checked again.
  void DoubtOffsets();

  // While the machine must be quiet, only exclusive lanes deliver large outputs.
  void SetQuiet(bool quiet);

  const std::set<std::string>& lanes() const { return lanes_; }
  std::set<std::string> WorkspacesInUse() const;
  // Each polls as POLLERR when its supervisor ends.
  std::vector<int> SupervisorFds() const;

 private:
  struct Task {
    TaskState state;
    std::string workspace;
    bool exclusive = false;
    v1::RunKind kind = v1::RUN_KIND_UNSPECIFIED;
    // Empty for CPU slots.
    std::vector<v1::Device> accelerators;
    Fd supervisor;
    bool spawned = false;
    // Stands in for an outcome file, which a full disk may not take.
    std::optional<v1::Outcome> verdict;
    // The step under way owns the next two.
    bool working = false;
    Upload log;
    Upload service_log;
    // Since when its service has waited for the devices' memory.
    std::optional<absl::Duration> waiting_since;
    bool offset_doubted = false;
    absl::Duration retry_at;
    // Until then its folder is looked at only if something is known to have happened.
    absl::Duration next_look;
    absl::Status last_error;
  };

  void Describe(Task& task, const v1::TaskSpec& spec);
  void Inspect(const std::string& token, Task& task);
  void WatchDevices(const TaskFolder& folder, const Task& task, bool resumed);
  void TellMonitor(const TaskFolder& folder, Task& task);
  bool AwaitsMemory(const Monitor::View& view, const v1::TaskSpec& spec, Task& task);
  void Stage(const std::string& token, v1::TaskSpec spec, Task& task);
  void Start(const std::string& token, Task& task);
  void Deliver(const std::string& token, Task& task);
  void Forget(const std::string& token, Task& task);
  // Runs `work` on the pool, and later `then` with its result on the loop's thread.
  void Begin(Task& task, std::function<absl::Status()> work,
             std::function<void(const absl::Status&)> then);
  static void RetryLater(Task& task, const absl::Status& why);

  StateFolder& state_;
  Workspaces& workspaces_;
  ServerLink& link_;
  Monitor& monitor_;
  const std::optional<fs::path> pin_by_;
  const ContainerHost containers_;
  const std::function<void()> wake_;
  std::map<std::string, Task> tasks_;
  std::set<std::string> lanes_;
  Spawner spawner_;
  std::atomic<bool> quiet_ = false;

  std::mutex mutex_;
  std::vector<std::function<void()>> ended_steps_;  // Guarded by `mutex_`.
  WorkPool pool_{256};
};

}  // namespace benchlane::agent
