#include "agent/supervisor/serving/crew.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "lib/base/exit_text.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// After a command's exit, for the likes of `> >(tee log)` to finish.
constexpr absl::Duration kLastWords = absl::Milliseconds(300);

// Absent while it lives, and empty for a success. It is not reaped, so its id stays its own.
std::optional<std::string> EndOf(pid_t pid) {
  siginfo_t info = {};
  if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0)
    return std::nullopt;
  const bool exited = info.si_code == CLD_EXITED;
  return exited && info.si_status == 0
             ? ""
             : DescribeExit(exited ? info.si_status : 128 + info.si_status, !exited);
}

bool IsReadable(const Fd& fd) {
  pollfd event = {fd.get(), POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

// Lets a child that has asked to begin do so. False if it has ended instead.
bool LetBegin(Child& child) {
  const Fd handshake = std::move(child.handshake);
  char byte = 0;
  return read(handshake.get(), &byte, 1) == 1 && write(handshake.get(), "\n", 1) == 1;
}

// What the pipe holds now, and not all that a process goes on writing.
absl::Status Relay(Fd& pipe, const ByteSink& sink) {
  char buffer[1 << 16];
  for (size_t bytes = 0; pipe.valid() && bytes <= kChunkBytes;) {
    const ssize_t got = read(pipe.get(), buffer, sizeof buffer);
    if (got == 0) pipe.Close();
    if (got <= 0) break;
    RETURN_IF_ERROR(sink({buffer, static_cast<size_t>(got)}));
    bytes += got;
  }
  return absl::OkStatus();
}

absl::StatusOr<Child> StartOn(const Cpus& cpus, const disk::Launch& launch, int output,
                              int variables) {
  return StartChild(launch, output, variables, [&] {
    SetAllowedCpus(0, cpus);
    BecomeCommand(launch);
  });
}

}  // namespace

Crew::Crew(CoreShares cores) : cores_(std::move(cores)) {
  signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  SetAllowedCpus(0, cores_.client);
}

absl::Status Crew::StartService(const disk::Launch& launch, int output, int variables,
                                absl::Duration deadline) {
  ASSIGN_OR_RETURN(Child child, StartOn(cores_.service, launch, output, variables));
  service_ = child.pid;
  while (!IsReadable(child.handshake)) {
    if (Monotonic() >= deadline) return absl::AbortedError("the setup of the service timed out");
    RETURN_IF_ERROR(Await(child.handshake.get(), -1, deadline));
  }
  if (LetBegin(child)) return absl::OkStatus();
  return absl::AbortedError("setup ended before the service began");
}

absl::Status Crew::Await(int first, int second, absl::Duration deadline) {
  pollfd events[] = {{signals_.get(), POLLIN, 0}, {first, POLLIN, 0}, {second, POLLIN, 0}};
  const timespec wait =
      absl::ToTimespec(std::clamp(deadline - Monotonic(), absl::ZeroDuration(), absl::Hours(1)));
  ppoll(events, std::size(events), &wait, nullptr);
  for (signalfd_siginfo info = {}; read(signals_.get(), &info, sizeof info) > 0;) continue;
  const std::optional<std::string> end = service_ == 0 ? std::nullopt : EndOf(service_);
  if (!end) return absl::OkStatus();
  return absl::AbortedError("the service ended: " +
                            (end->empty() ? "exit code 0; it must stay in the foreground" : *end));
}

absl::Status Crew::Pause(absl::Duration span) {
  const absl::Duration end = Monotonic() + span;
  do {
    RETURN_IF_ERROR(Await(-1, -1, end));
  } while (Monotonic() < end);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Crew::Follow(Child& child, const Sinks& sinks,
                                         absl::Duration deadline) {
  bool began = false;
  std::optional<std::string> end;
  while (Monotonic() < deadline && (!end || child.output.valid())) {
    RETURN_IF_ERROR(Await(child.output.get(), child.handshake.get(), deadline));
    // In this order: what `setup` printed is in the pipe before it asks.
    const bool asks = IsReadable(child.handshake);
    RETURN_IF_ERROR(Relay(child.output, began ? sinks.command : sinks.setup));
    if (asks) began = LetBegin(child);
    if (!end && (end = EndOf(child.pid))) deadline = Monotonic() + kLastWords;
  }
  if (!end) return "it timed out";
  return began ? *end : "its setup ended before it began";
}

absl::StatusOr<std::string> Crew::Run(const disk::Launch& launch, const Sinks& sinks,
                                      absl::Duration deadline) {
  ASSIGN_OR_RETURN(Child child, StartOn(cores_.client, launch, -1, sinks.variables));
  const absl::Cleanup end = [pid = child.pid] {
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  };
  return Follow(child, sinks, deadline);
}

}  // namespace benchlane::agent
