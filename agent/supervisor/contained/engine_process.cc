#include "agent/supervisor/contained/engine_process.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "agent/containers/engines.h"
#include "agent/supervisor/command.h"
#include "agent/supervisor/supervisor.h"

namespace benchlane::agent {

EngineProcess::EngineProcess(const sigset_t& signals)
    : signals_(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) {}

EngineProcess::~EngineProcess() {
  if (pid_ == 0 || status_) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

absl::Status EngineProcess::Start(const std::vector<std::string>& words, const disk::Launch& launch,
                                  int output) {
  disk::Launch own;
  if (launch.has_user() && words[0] == kApptainer) *own.mutable_user() = launch.user();
  ASSIGN_OR_RETURN(const Child child, StartChild(own, output, -1, [&] {
                     close(kHandshakeFd);
                     execvp(words[0].c_str(), CStrings(words).data());
                     perror(words[0].c_str());
                   }));
  pid_ = child.pid;
  return absl::OkStatus();
}

EngineProcess::Event EngineProcess::Await(int readable, absl::Duration deadline, bool heed_end) {
  while (true) {
    if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
    const bool ended = status_ && heed_end;
    pollfd events[] = {{readable, POLLIN, 0}, {kControlFd, POLLIN, 0}, {signals_.get(), POLLIN, 0}};
    const timespec wait = absl::ToTimespec(
        std::clamp(deadline - Monotonic(), absl::ZeroDuration(), absl::Hours(ended ? 0 : 1)));
    ppoll(events, std::size(events), &wait, nullptr);
    if (char byte = 0; events[1].revents != 0 && read(kControlFd, &byte, 1) == 1)
      return Event::kStopAsked;
    if (events[0].revents != 0) return Event::kReadable;
    for (signalfd_siginfo info = {}; read(signals_.get(), &info, sizeof info) > 0;) {
      if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGCONT) return Event::kShutdown;
    }
    if (ended) return Event::kEnded;
    if (Monotonic() >= deadline) return Event::kLate;
  }
}

}  // namespace benchlane::agent
