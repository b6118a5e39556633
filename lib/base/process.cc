#include "lib/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <chrono>
#include <csignal>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

extern char** environ;

namespace benchlane {

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    environment.insert(variable);
  }
  return environment;
}

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HostName() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return ToUtf8(name);
}

fs::path ProgramPath() {
  std::error_code ignored;
#ifdef __APPLE__
  char path[4096] = {};
  uint32_t size = sizeof path;
  _NSGetExecutablePath(path, &size);
  return fs::canonical(path, ignored);
#else
  return fs::read_symlink("/proc/self/exe", ignored);
#endif
}

std::vector<char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> Assignments(const Environment& environment) {
  std::vector<std::string> assignments;
  for (const auto& [name, value] : environment) {
    assignments.push_back(absl::StrCat(name, "=", value));
  }
  return assignments;
}

absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& argv, const Environment& environment,
                            const std::vector<int>& fds) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  const int count = static_cast<int>(fds.size());
  std::vector<Fd> copies;  // Above the targets, so that placing one does not overwrite another.
  for (int target = 0; target < count; ++target) {
    if (fds[target] < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      continue;
    }
    copies.emplace_back(fcntl(fds[target], F_DUPFD_CLOEXEC, count));
    if (!copies.back().valid()) return ErrnoError("cannot start " + argv[0]);
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), target);
  }
#ifdef __GLIBC__
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
#endif
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv[0].c_str(), &actions, &attributes,
                                 CStrings(argv).data(), CStrings(Assignments(environment)).data());
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + argv[0]);
  return pid;
}

absl::StatusOr<ProcessOutput> RunProcess(const std::vector<std::string>& argv,
                                         const Environment& environment, absl::Duration timeout,
                                         const Patience& patience) {
  ASSIGN_OR_RETURN(auto out, MakePipe());
  ASSIGN_OR_RETURN(auto err, MakePipe());
  ASSIGN_OR_RETURN(const pid_t pid,
                   Spawn(argv, environment, {-1, out.second.get(), err.second.get()}));
  out.second.Close();
  err.second.Close();

  ProcessOutput output;
  pollfd pipes[] = {{out.first.get(), POLLIN, 0}, {err.first.get(), POLLIN, 0}};
  const absl::Duration started = Monotonic();
  absl::Duration heard = started;
  const auto why_give_up = [&]() -> absl::Status {
    if (patience.abandoned && patience.abandoned())
      return absl::CancelledError("nobody waits for it");
    if (Monotonic() - heard >= patience.silence) {
      return absl::DeadlineExceededError(
          absl::StrCat(argv[0], " got no answer for ", FormatSpan(patience.silence)));
    }
    if (Monotonic() - started < timeout) return absl::OkStatus();
    return absl::DeadlineExceededError(
        absl::StrCat(argv[0], " did not finish within ", FormatSpan(timeout)));
  };
  absl::Status given_up;
  while ((given_up = why_give_up()).ok()) {
    const bool closed = pipes[0].fd < 0 && pipes[1].fd < 0;
    if (int status = 0; closed && waitpid(pid, &status, WNOHANG) == pid) {
      output.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      return output;
    }
    if (closed) absl::SleepFor(absl::Microseconds(200));
    if (closed || poll(pipes, 2, 100) <= 0) continue;
    heard = Monotonic();
    for (pollfd& pipe : pipes) {
      if (pipe.revents == 0) continue;
      char buffer[16384];
      const ssize_t got = read(pipe.fd, buffer, sizeof buffer);
      if (got > 0) (&pipe == pipes ? output.out : output.err).append(buffer, got);
      if (got == 0) pipe.fd = -1;
    }
  }
  // First a moment in which to tidy up: git would otherwise leave its lock files behind.
  kill(-pid, SIGTERM);
  absl::SleepFor(absl::Milliseconds(200));
  kill(-pid, SIGKILL);
  std::thread([pid] { waitpid(pid, nullptr, 0); }).detach();
  return given_up;
}

absl::Duration Monotonic() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace benchlane
