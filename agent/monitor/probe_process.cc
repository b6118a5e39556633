#include "agent/monitor/probe_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "agent/monitor/ancestry.h"
#include "agent/monitor/frames.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/vendors/vendors.h"

namespace benchlane::agent {
namespace {

// Not standard output, to which the vendors' libraries print.
constexpr int kHelperFd = 3;
// Beyond these, another would only get stuck in the same place.
constexpr size_t kMostDyingHelpers = 3;

void TraceProcesses(bool host_pids, watch::Sweep& sweep) {
  for (watch::DeviceSample& sample : *sweep.mutable_devices()) {
    if (!sample.has_table()) continue;
    for (watch::Process& process : *sample.mutable_table()->mutable_processes()) {
      TraceProcess("/proc", host_pids, process);
    }
  }
  if (!host_pids) CountOurUntraced("/proc", sweep);
}

absl::Status HelperCrashed() { return absl::InternalError("a device driver crashed"); }

}  // namespace

int RunProbeProcess(const DiscoveryOptions& options) {
  prctl(PR_SET_NAME, "benchlane-probe");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const bool host_pids = HasHostPids("/proc");
  std::optional<Driver> driver;
  const absl::Status read = ReadFrames<watch::Request>(kHelperFd, [&](const auto& request) {
    watch::Sweep sweep;
    if (!driver) *sweep.mutable_inventory() = driver.emplace(OpenDrivers(options)).inventory;
    sweep.set_at_ns(MonotonicNs());
    driver->sample(request, sweep);
    TraceProcesses(host_pids, sweep);
    WriteAll(kHelperFd, Frame(sweep)).IgnoreError();
  });
  return read.ok() ? 0 : 1;
}

absl::Status ProbeProcess::Start() {
  Reap();
  if (dying_.size() >= kMostDyingHelpers) {
    return absl::UnavailableError(
        "a device driver does not answer, and the processes that called it cannot be killed");
  }
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoError("socketpair");
  }
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  Environment unrestricted = CurrentEnvironment();
  for (const vendors::Vendor& vendor : vendors::All())
    unrestricted.erase(vendor.visibility_variable);
  std::vector<std::string> argv = {"/proc/self/exe", kProbeArgument, "--ascend",
                                   options_.ascend,  "--host-root",  options_.host_root};
  if (options_.allow_alarm) argv.emplace_back("--allow-alarm");
  ASSIGN_OR_RETURN(pid_, Spawn(argv, unrestricted, {-1, -1, -1, theirs.get()}));
  socket_ = std::move(ours);
  return absl::OkStatus();
}

absl::StatusOr<watch::Sweep> ProbeProcess::Exchange(const watch::Request& request,
                                                    absl::Duration patience) {
  const std::string question = Frame(request);
  if (send(socket_.get(), question.data(), question.size(), MSG_NOSIGNAL | MSG_DONTWAIT) !=
      std::ssize(question)) {
    return HelperCrashed();
  }
  std::string answer;
  for (const absl::Duration deadline = Monotonic() + patience;;) {
    absl::string_view rest = answer;
    if (const std::optional<absl::string_view> frame = TakeFrame(rest)) {
      watch::Sweep sweep;
      if (!sweep.ParseFromArray(frame->data(), static_cast<int>(frame->size()))) {
        return HelperCrashed();
      }
      return sweep;
    }
    pollfd event = {socket_.get(), POLLIN, 0};
    const timespec wait = absl::ToTimespec(std::max(deadline - Monotonic(), absl::ZeroDuration()));
    const int ready = ppoll(&event, 1, &wait, nullptr);
    if (ready == 0) return absl::DeadlineExceededError("a device driver does not answer");
    if (ready < 0) continue;
    char buffer[16384];
    const ssize_t got = read(socket_.get(), buffer, sizeof buffer);
    if (got <= 0) return HelperCrashed();
    answer.append(buffer, got);
  }
}

absl::StatusOr<watch::Sweep> ProbeProcess::Ask(const watch::Request& request,
                                               absl::Duration patience) {
  if (!running()) RETURN_IF_ERROR(Start());
  absl::StatusOr<watch::Sweep> sweep = Exchange(request, patience);
  if (!sweep.ok()) Stop();
  return sweep;
}

void ProbeProcess::Stop() {
  if (!running()) return;
  socket_.Close();
  kill(-pid_, SIGKILL);
  dying_.push_back(pid_);
}

void ProbeProcess::Reap() {
  std::erase_if(dying_, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

}  // namespace benchlane::agent
