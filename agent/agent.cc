#include "agent/agent.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <thread>

#include "absl/strings/str_split.h"
#include "agent/address.h"
#include "agent/cache_keeper.h"
#include "agent/executor.h"
#include "agent/machine.h"
#include "agent/monitor/labels.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

// How soon a line of a log is sent, at the latest.
constexpr absl::Duration kBusyTick = absl::Milliseconds(40);
constexpr absl::Duration kIdleTick = absl::Seconds(2);

template <typename T>
bool IsReady(const std::future<T>& future) {
  return future.valid() && future.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

[[noreturn]] void Leave(int code, absl::string_view why) {
  code == 0 ? LogInfo(why) : LogWarning(why);
  _exit(code);
}

// Call it before any thread starts. In an allocation these signals mean that it is over, and are
// read from the result. Elsewhere they end the process at once.
Fd TakeStopSignals(bool in_allocation) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int stop : {SIGINT, SIGTERM}) {
    sigaddset(&signals, stop);
    signal(stop, [](int) { _exit(0); });
  }
  if (!in_allocation) return {};
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

void LogProblem(const v1::Device* before, const v1::Device& now) {
  if (now.problem() == (before == nullptr ? "" : before->problem())) return;
  now.problem().empty() ? LogInfo(DeviceName(now), " is handed out again")
                        : LogWarning(DeviceName(now), " is not handed out: ", now.problem());
}

// Observes, reports and reconciles, whenever anything may have changed.
class Loop {
 public:
  Loop(const AgentOptions& options, const rpc::Access& access, StateFolder& state,
       v1::Machine machine, const Engines& engines, Fd stop_signals)
      : options_(options),
        stop_signals_(std::move(stop_signals)),
        state_(state),
        workspaces_(state),
        link_(access, options.name.empty() ? HostName() : options.name, state, [this] { Wake(); }),
        monitor_(options.discovery, options.monitor, [this] { Wake(); }),
        executor_(state, workspaces_, link_, monitor_,
                  options.pin ? std::optional(options.discovery.host_root) : std::nullopt,
                  {engines, options.discovery.host_root}, [this] { Wake(); }) {
    *report_.mutable_machine() = std::move(machine);
    for (const std::string& name : engines.Names()) report_.mutable_machine()->add_engines(name);
    for (const std::string& note : engines.notes) LogInfo(note);
    monitor_.Start();
    TakeDevices();
    for (const std::string& note : report_.machine().inventory().notes()) LogInfo(note);
  }

  [[noreturn]] void Run() {
    std::promise<absl::Status> refusal;
    std::future<absl::Status> refused = refusal.get_future();
    std::thread([&] {
      refusal.set_value(link_.Run());
      Wake();
    }).detach();
    while (true) {
      if (IsReady(refused)) BeRefused(refused.get());
      const HeldTasks held = executor_.Observe();
      const ServerLink::View view = link_.view();
      TendStay(view, held);
      monitor_.SetDemand(view.wanted && view.wanted->watched(), !held.empty());
      // The server should know of a failed device before it hears how the run on it ended.
      // The end of an allocation kills the monitor's helper too, and that is no fault of a device.
      if (!allocation_.over() && TakeDevices()) Report(held);
      if (view.wanted) Follow(view, held);
      Report(held);
      if (view.wanted || !held.empty()) last_needed_ = Monotonic();
      if (Monotonic() - last_needed_ > options_.orphan_exit) BeOrphaned();
      Wait(held.empty() ? kIdleTick : kBusyTick);
    }
  }

 private:
  void Wake() const { eventfd_write(wake_.get(), 1); }

  void Wait(absl::Duration most) const {
    std::vector<pollfd> events = {{wake_.get(), POLLIN, 0}, {stop_signals_.get(), POLLIN, 0}};
    for (const int fd : executor_.SupervisorFds()) events.push_back({fd, 0, 0});
    poll(events.data(), events.size(), static_cast<int>(absl::ToInt64Milliseconds(most)));
    eventfd_t count = 0;
    eventfd_read(wake_.get(), &count);
  }

  void TendStay(const ServerLink::View& view, const HeldTasks& held) {
    signalfd_siginfo received = {};
    const bool evicted =
        stop_signals_.valid() && read(stop_signals_.get(), &received, sizeof received) > 0;
    const bool was_over = allocation_.over();
    allocation_.Observe(view.wanted.get(), held, evicted, Monotonic());
    allocation_.Report(report_);
    if (allocation_.over() && !was_over) StopRuns();
    const std::string why = allocation_.WhyEnd(view.wanted && view.wanted->shut_down(), held);
    if (!why.empty()) Leave(0, "leaving: " + why);
  }

  void StopRuns() {
    for (const int fd : executor_.SupervisorFds()) WriteAll(fd, "x").IgnoreError();
  }

  // Whether the monitor had news.
  bool TakeDevices() {
    const std::shared_ptr<const Monitor::View> before = std::exchange(devices_, monitor_.view());
    if (before == devices_) return false;
    link_.SetReadings(devices_->readings);
    v1::Inventory& inventory = *report_.mutable_machine()->mutable_inventory();
    inventory = devices_->inventory;
    KeepToAllocation(options_.allocation, CurrentEnvironment(), inventory);
    for (v1::Device& device : *inventory.mutable_devices()) {
      if (device.vendor() == vendors::kCpu) {
        // A slot's id must not be another agent's too.
        device.set_id(absl::StrCat(state_.identity().agent_id().substr(0, 12), "/", device.id()));
      } else {
        LogProblem(before ? FindDevice(before->inventory, device.id()) : nullptr, device);
      }
    }
    return true;
  }

  void Report(const HeldTasks& held) {
    ReportHeld(held, report_);
    const std::vector<std::string> prepared = workspaces_.Prepared();
    report_.mutable_workspaces()->Assign(prepared.begin(), prepared.end());
    report_.set_problem(IsNearlyFull(state_.root())
                            ? ToUtf8("the disk of " + state_.root().native() + " is full")
                            : "");
    link_.Report(report_);
  }

  void Follow(const ServerLink::View& view, const HeldTasks& held) {
    if (view.wanted->shut_down() && !allocation_.leaving())
      Leave(0, "the private server has stopped");
    if (std::exchange(connection_, view.connection) != view.connection) executor_.DoubtOffsets();
    executor_.SetQuiet(view.wanted->quiet());
    workspaces_.spares().TakeBack(LanesAtWork(*view.wanted, held));
    // Before any task is staged, so that no source is in use.
    const bool staging = std::ranges::any_of(
        held, [](const auto& task) { return task.second.phase == Phase::kNew; });
    if (!staging && !view.wanted->quiet()) cache_.Tend(*view.wanted, executor_.WorkspacesInUse());
    for (const Action& action : Reconcile(*view.wanted, held, executor_.lanes())) {
      if (allocation_.Allows(action)) executor_.Perform(action);
    }
  }

  [[noreturn]] void BeRefused(const absl::Status& refusal) {
    const bool removed = absl::IsPermissionDenied(refusal);  // Its runs have moved.
    if (removed || !options_.allocation.id.empty()) StopRuns();
    if (removed && allocation_.leaving()) Leave(0, "leaving: the server has forgotten it");
    Leave(4, absl::StrCat("cannot serve: ", refusal.message()));
  }

  // Whoever made the allocation must be able to tell that it was of no use.
  [[noreturn]] void BeOrphaned() {
    if (options_.allocation.id.empty()) Leave(0, "its server has gone");
    Leave(4, "it had no link to the server for " + FormatSpan(options_.orphan_exit));
  }

  const AgentOptions& options_;
  const Fd stop_signals_;
  Allocation allocation_{options_.allocation, Monotonic()};
  StateFolder& state_;
  const Fd wake_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  Workspaces workspaces_;
  ServerLink link_;
  Monitor monitor_;
  Executor executor_;
  CacheKeeper cache_{workspaces_, link_, options_.retention, [this] { Wake(); }};
  v1::SyncRequest report_;
  std::shared_ptr<const Monitor::View> devices_;
  int64_t connection_ = 0;
  absl::Duration last_needed_ = Monotonic();
};

absl::StatusOr<v1::Machine> DescribeMachine(const AgentOptions& options) {
  v1::Machine machine;
  *machine.mutable_host() = DescribeHost();
  machine.set_allocation(options.allocation.id);
  for (const std::string& label : options.labels) {
    const std::vector<std::string> parts = absl::StrSplit(label, absl::MaxSplits('=', 1));
    if (parts.size() != 2 || parts[0].empty() || !IsUtf8(label)) {
      return Invalid("--label takes NAME=VALUE, not ", Quoted(label));
    }
    v1::Param& added = *machine.add_labels();
    added.set_name(parts[0]);
    added.set_value(parts[1]);
  }
  return machine;
}

absl::StatusOr<std::optional<Account>> ChooseAccount(const AgentOptions& options) {
  if (options.user.empty()) {
    if (geteuid() == 0) LogWarning("commands will run as root; --user NAME avoids that");
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const std::optional<Account> account, LookUpAccount(options.user));
  const ActAs user(account);
  if (OpenFile(options.access, O_RDONLY).ok()) {
    return Invalid("commands of user ", options.user, " could read ", options.access.native(),
                   "; make it root's, with mode 600");
  }
  return account;
}

}  // namespace

absl::Status RunAgent(const AgentOptions& options) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  Fd stop_signals = TakeStopSignals(!options.allocation.id.empty());
  // Runs inherit this, and need it for RDMA. In a pod it is 8 MiB or less.
  const rlimit no_limit = {RLIM_INFINITY, RLIM_INFINITY};
  setrlimit(RLIMIT_MEMLOCK, &no_limit);
  if (!IsUtf8(options.name)) return Invalid("--name is not UTF-8");
  ASSIGN_OR_RETURN(v1::Machine machine, DescribeMachine(options));
  ASSIGN_OR_RETURN(const rpc::Access access, rpc::ReadAccess(options.access));
  RETURN_IF_ERROR(SetAddresses(options.address, access.address, *machine.mutable_host()));
  ASSIGN_OR_RETURN(const std::optional<Account> account, ChooseAccount(options));
  ASSIGN_OR_RETURN(const std::string boot_id, ReadBootId());
  ASSIGN_OR_RETURN(const auto state, StateFolder::Open(options.state, account, boot_id));
  Loop(options, access, *state, std::move(machine), FindEngines(options.containers),
       std::move(stop_signals))
      .Run();
}

}  // namespace benchlane::agent
