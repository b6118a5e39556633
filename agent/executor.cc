#include "agent/executor.h"

#include <poll.h>

#include "agent/devices/topology.h"
#include "agent/supervisor/command.h"
#include "agent/supervisor/orphans.h"
#include "agent/supervisor/supervisor.h"
#include "agent/tasks/launch.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "lib/rpc/channel.h"

namespace benchlane::agent {
namespace {

constexpr absl::Duration kLongestMemoryWait = absl::Minutes(15);
// The loop turns for every event of every task, which may be thousands of times a second.
constexpr absl::Duration kBetweenLooks = absl::Milliseconds(10);

v1::Outcome OutcomeOfError(const absl::Status& error) {
  v1::Outcome outcome = MakeOutcome(
      absl::IsInvalidArgument(error) ? v1::Outcome::ENDING_FAILED : v1::Outcome::ENDING_FAULT,
      error.message());
  outcome.set_workspace_missing(absl::IsOutOfRange(error));
  return outcome;
}

}  // namespace

Executor::Executor(StateFolder& state, Workspaces& workspaces, ServerLink& link, Monitor& monitor,
                   std::optional<fs::path> pin_by, ContainerHost containers,
                   std::function<void()> wake)
    : state_(state),
      workspaces_(workspaces),
      link_(link),
      monitor_(monitor),
      pin_by_(std::move(pin_by)),
      containers_(std::move(containers)),
      wake_(std::move(wake)) {
  for (const std::string& lane : NamesIn(state.lanes())) {
    lanes_.insert(lane);
  }
  for (const std::string& token : NamesIn(state.tasks())) {
    const TaskFolder folder = state.Task(token);
    const absl::StatusOr<disk::Launch> launch = ReadMessage<disk::Launch>(folder.launch());
    // In this order: a supervisor lives from before it creates the log.
    Fd supervisor = ConnectToSupervisor(folder);
    if (!IsHex(token, 16) || (!supervisor.valid() && !PathExists(folder.log()))) {
      state.Discard(folder.path());
      continue;
    }
    Task& task = tasks_[token];
    task.spawned = true;
    task.supervisor = std::move(supervisor);
    if (!launch.ok()) continue;
    Describe(task, launch->spec());
    task.state.first_port = launch->first_port();
    WatchDevices(folder, task, /*resumed=*/true);
  }
}

void Executor::Describe(Task& task, const v1::TaskSpec& spec) {
  task.workspace = spec.workspace();
  task.exclusive = spec.exclusive();
  task.kind = spec.kind();
  if (UsesAccelerators(spec))
    task.accelerators.assign(spec.devices().begin(), spec.devices().end());
  task.state.lane = spec.lane();
  task.state.device_ids.clear();
  for (const v1::Device& device : spec.devices()) task.state.device_ids.push_back(device.id());
  if (IsHex(spec.lane(), 16)) lanes_.insert(spec.lane());
}

HeldTasks Executor::Observe() {
  std::vector<std::function<void()>> ended;
  {
    const std::lock_guard lock(mutex_);
    ended.swap(ended_steps_);
  }
  for (const auto& conclude : ended) conclude();
  if (tasks_.empty()) spawner_.Rest();
  HeldTasks held;
  for (auto& [token, task] : tasks_) {
    Inspect(token, task);
    held[token] = task.state;
  }
  return held;
}

void Executor::Inspect(const std::string& token, Task& task) {
  const TaskFolder folder = state_.Task(token);
  TaskState& state = task.state;
  state.busy = task.working || Monotonic() < task.retry_at;
  if (task.verdict) state.phase = Phase::kEnded;
  if (!task.spawned) return;
  // In this order: a supervisor writes its outcome before it ends.
  if (pollfd end = {task.supervisor.get(), 0, 0}; poll(&end, 1, 0) > 0) task.supervisor.Close();
  const bool changed = state.supervised != task.supervisor.valid();
  state.supervised = task.supervisor.valid();
  if (!changed && task.accelerators.empty() && !task.offset_doubted && Monotonic() < task.next_look)
    return;
  task.next_look = Monotonic() + kBetweenLooks;
  if (!task.verdict) {
    state.phase = PathExists(folder.outcome()) ? Phase::kEnded
                  : state.supervised           ? Phase::kRunning
                                               : Phase::kInterrupted;
  }
  if (state.phase == Phase::kEnded) state.stuck = ToUtf8(ReadFile(folder.stuck()).value_or(""));
  if (!task.accelerators.empty()) TellMonitor(folder, task);
  // It is spoiling another lane's runs.
  if (state.phase == Phase::kRunning && !state.stop_sent && PathExists(folder.strayed()))
    state.stop_sent = WriteAll(task.supervisor.get(), "x").ok();
  if (!task.working) {
    const int64_t size = FileSize(folder.log());
    state.log_pending =
        size > (task.offset_doubted ? 0 : task.log.sent) ||
        FileSize(folder.service_log()) > (task.offset_doubted ? 0 : task.service_log.sent);
    state.log_large = size > kLargeOutputBytes;
  }
}

void Executor::WatchDevices(const TaskFolder& folder, const Task& task, bool resumed) {
  if (task.accelerators.empty()) return monitor_.KeepOffDevices(folder);
  monitor_.Follow(folder, task.state.device_ids, task.kind == v1::RUN_KIND_PROFILE, resumed);
}

void Executor::TellMonitor(const TaskFolder& folder, Task& task) {
  TaskState& state = task.state;
  const bool ended = state.phase == Phase::kEnded;
  const Monitor::Standing standing =
      monitor_.Advance(folder, ended                        ? Monitor::Stage::kEnded
                               : PathExists(folder.began()) ? Monitor::Stage::kCommand
                                                            : Monitor::Stage::kSetup);
  state.busy |= ended && standing != Monitor::Standing::kClosed;
  // A command on a lost device often hangs, and its run is lost anyway. A build needs no device.
  if (standing == Monitor::Standing::kFaulted && state.phase == Phase::kRunning &&
      !state.stop_sent && task.kind != v1::RUN_KIND_PREPARE) {
    state.stop_sent = WriteAll(task.supervisor.get(), "x").ok();
  }
}

void Executor::Perform(const Action& action) {
  const std::string& token = action.name;
  if (action.kind == Action::kRemoveLane) {
    state_.Discard(state_.lanes() / action.name);
    lanes_.erase(action.name);
    return;
  }
  if (!IsHex(token, 16)) return;
  Task& task = tasks_[token];
  const TaskFolder folder = state_.Task(token);
  switch (action.kind) {
    case Action::kStage:
      return Stage(token, *action.spec, task);
    case Action::kStart:
      return Start(token, task);
    case Action::kRefuse:
      task.verdict = action.outcome;
      return wake_();
    case Action::kStop:
      task.state.stop_sent = WriteAll(task.supervisor.get(), "x").ok();
      return;
    case Action::kSendLog:
      task.offset_doubted = false;
      return Begin(
          task,
          [=, this, &task] {
            RETURN_IF_ERROR(SendLog(token, folder, link_.uplink(), task.log));
            if (FileSize(folder.service_log()) == 0) return absl::OkStatus();
            return SendLog(token, folder, link_.uplink(), task.service_log,
                           /*of_service=*/true);
          },
          [&task](const absl::Status& status) {
            // A pause even after success, so that a chatty command's lines travel together.
            task.retry_at = Monotonic() + absl::Milliseconds(10);
            if (!status.ok()) RetryLater(task, status);
          });
    case Action::kBury:
      return Begin(
          task,
          [folder] {
            KillOrphans(folder);
            const v1::Outcome outcome =
                MakeOutcome(v1::Outcome::ENDING_FAULT, "its supervisor died");
            return ReplaceFile(folder.outcome(), outcome.SerializeAsString());
          },
          [&task](const absl::Status& status) {
            if (!status.ok())
              task.verdict = MakeOutcome(v1::Outcome::ENDING_FAULT, status.message());
          });
    case Action::kDeliver:
      return Deliver(token, task);
    case Action::kForget:
      return Forget(token, task);
    case Action::kRemoveLane:
      return;
  }
}

// An engine sizes its cache by the memory that is free when it starts.
bool Executor::AwaitsMemory(const Monitor::View& view, const v1::TaskSpec& spec, Task& task) {
  const auto is_held = [&](const v1::Device& device) {
    return view.memory_held.contains(device.id());
  };
  if (!spec.command().has_service() || std::ranges::none_of(spec.devices(), is_held)) return false;
  if (!task.waiting_since) {
    task.waiting_since = Monotonic();
    LogInfo("run ", spec.run_id(), " waits until its devices' memory is free");
  }
  task.retry_at = Monotonic() + absl::Milliseconds(200);
  if (Monotonic() - *task.waiting_since > kLongestMemoryWait) {
    task.verdict =
        MakeOutcome(v1::Outcome::ENDING_FAULT,
                    "its devices' memory was still in use after " + FormatSpan(kLongestMemoryWait));
    wake_();
  }
  return true;
}

void Executor::Stage(const std::string& token, v1::TaskSpec spec, Task& task) {
  // The indices may have shifted since the lane was made.
  const std::shared_ptr<const Monitor::View> view = monitor_.view();
  if (view->relisting && UsesAccelerators(spec)) {
    task.retry_at = Monotonic() + absl::Milliseconds(20);
    return;
  }
  if (AwaitsMemory(*view, spec, task)) return;
  for (v1::Device& device : *spec.mutable_devices()) {
    if (const v1::Device* now = FindDevice(view->inventory, device.id())) {
      device.set_index(now->index());
    }
  }
  Describe(task, spec);
  std::set<int> taken;
  for (const auto& [other_token, other] : tasks_) taken.insert(other.state.first_port);
  // A task that was ready has told the other nodes of its ports.
  const absl::StatusOr<int> ports =
      task.state.first_port != 0 ? task.state.first_port : FindFreePorts(taken);
  task.state.first_port = ports.value_or(0);
  const bool early = AwaitsNodes(spec);
  Begin(
      task,
      [=, this]() -> absl::Status {
        RETURN_IF_ERROR(ports.status());
        const FetchBlobs fetch = link_.FetcherFor(token);
        return early ? EnterWorkspace(spec, workspaces_, fetch).status()
                     : StageTask(token, spec, *ports, state_, workspaces_, fetch, containers_);
      },
      [&task, early](const absl::Status& status) {
        if (status.ok()) {
          task.state.phase = early ? Phase::kReady : Phase::kStaged;
        } else if (rpc::IsTransient(status)) {
          RetryLater(task, status);
        } else {
          task.verdict = OutcomeOfError(status);
        }
      });
}

void Executor::Start(const std::string& token, Task& task) {
  const TaskFolder folder = state_.Task(token);
  // A build is better off with every CPU.
  if (pin_by_ && task.kind != v1::RUN_KIND_PREPARE) {
    const std::string near = CpusNear(*pin_by_, task.accelerators);
    if (!near.empty()) ReplaceFile(folder.near_cpus(), near).IgnoreError();
  }
  WatchDevices(folder, task, /*resumed=*/false);
  const absl::Status started = spawner_.Start(folder);
  if (started.ok()) {
    task.spawned = true;
    task.supervisor = ConnectToSupervisor(folder);
  } else {
    monitor_.Drop(folder);
    task.verdict = MakeOutcome(v1::Outcome::ENDING_FAULT, started.message());
  }
  wake_();
}

void Executor::Deliver(const std::string& token, Task& task) {
  Uplink uplink = link_.uplink();
  if (!task.exclusive) uplink.wait_for_turn = [this] { quiet_.wait(true); };
  Begin(
      task,
      [this, token, &task, uplink, verdict = task.verdict] {
        return verdict ? DeliverOutcome(token, *verdict, uplink)
                       : DeliverTask(token, state_, workspaces_, uplink, task.log);
      },
      [&task](const absl::Status& status) {
        if (status.ok() || absl::IsFailedPrecondition(status)) {
          task.state.delivered = true;
        } else if (!task.verdict && (absl::IsInvalidArgument(status) || absl::IsNotFound(status))) {
          // Past a limit, or its files are gone: sending the same again would never end it.
          task.verdict = OutcomeOfError(status);
        } else {
          RetryLater(task, status);
        }
      });
}

void Executor::Forget(const std::string& token, Task& task) {
  const TaskFolder folder = state_.Task(token);
  if (task.state.stuck.empty()) {
    monitor_.Drop(folder);
    state_.Discard(folder.path());
    tasks_.erase(token);
    return wake_();
  }
  Begin(
      task,
      [folder] {
        return KillOrphans(folder) ? absl::OkStatus() : absl::AbortedError("a process survives");
      },
      [&task](const absl::Status& status) {
        if (!status.ok()) RetryLater(task, status);
      });
}

void Executor::Begin(Task& task, std::function<absl::Status()> work,
                     std::function<void(const absl::Status&)> then) {
  task.working = true;
  pool_.Post([this, &task, work = std::move(work), then = std::move(then)] {
    const absl::Status status = work();
    const std::lock_guard lock(mutex_);
    ended_steps_.emplace_back([&task, then, status] {
      task.working = false;
      task.next_look = absl::ZeroDuration();
      then(status);
    });
    wake_();
  });
}

void Executor::RetryLater(Task& task, const absl::Status& why) {
  if (why != task.last_error && !rpc::IsTransient(why)) {
    LogWarning("will try again: ", why.message());
  }
  task.last_error = why;
  task.retry_at =
      Monotonic() + (rpc::IsTransient(why) ? absl::Milliseconds(200) : absl::Seconds(2));
}

void Executor::DoubtOffsets() {
  for (auto& [token, task] : tasks_) task.offset_doubted = true;
}

void Executor::SetQuiet(bool quiet) {
  if (quiet_.exchange(quiet) != quiet) quiet_.notify_all();
}

std::set<std::string> Executor::WorkspacesInUse() const {
  std::set<std::string> keys;
  for (const auto& [token, task] : tasks_) keys.insert(task.workspace);
  return keys;
}

std::vector<int> Executor::SupervisorFds() const {
  std::vector<int> fds;
  for (const auto& [token, task] : tasks_) {
    if (task.supervisor.valid()) fds.push_back(task.supervisor.get());
  }
  return fds;
}

}  // namespace benchlane::agent
