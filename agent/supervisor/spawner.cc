#include "agent/supervisor/spawner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "agent/runtime/software.h"
#include "agent/supervisor/descriptors.h"
#include "agent/supervisor/supervisor.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::agent {

void Spawner::EndProcess() {
  if (pid_ == 0) return;
  socket_.Close();
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

void Spawner::Rest() {
  if (Monotonic() - last_used_ > absl::Seconds(30)) EndProcess();
}

absl::Status Spawner::StartProcess(size_t path_bytes) {
  EndProcess();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoError("cannot start a supervisor");
  }
  socket_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  // This path is the running program even after an upgrade has replaced its file.
  ASSIGN_OR_RETURN(pid_, Spawn({"/proc/self/exe", kSuperviseArgument, std::string(path_bytes, ' ')},
                               CurrentEnvironment(), {-1, -1, -1, theirs.get()}));
  return absl::OkStatus();
}

absl::Status Spawner::Start(const TaskFolder& folder) {
  if (mkfifo(folder.control().c_str(), 0600) != 0 && errno != EEXIST) {
    return ErrnoError(folder.control().native());
  }
  ASSIGN_OR_RETURN(const Fd control, OpenFile(folder.control(), O_RDWR | O_NONBLOCK));
  last_used_ = Monotonic();
  const std::string path = folder.path();
  // The pipe travels open, so the task counts as supervised from the moment it is sent, even for an
  // agent that takes over just then.
  if (!SendWithFiles(socket_.get(), path, {control.get()})) {
    RETURN_IF_ERROR(StartProcess(path.size()));
    if (!SendWithFiles(socket_.get(), path, {control.get()})) {
      return ErrnoError("cannot start a supervisor");
    }
  }
  // With no answer the process was killed, and the pipe tells whether it had forked by then.
  int error = 0;
  recv(socket_.get(), &error, sizeof error, 0);
  return absl::ErrnoToStatus(error, "cannot start a supervisor");
}

int ServeSpawns(char* argument) {
  prctl(PR_SET_NAME, "benchlane-spawn");
  signal(SIGCHLD, SIG_IGN);  // So that they leave no zombies.
  PrepareToFindSoftware();
  std::string path = argument;
  while (true) {
    std::vector<Fd> files = ReceiveWithFiles(kControlFd, path);
    if (files.empty()) return 0;  // The agent has gone.
    Fd& control = files[0];
    const pid_t pid = fork();
    const int error = pid < 0 ? errno : 0;
    if (pid == 0) {
      setsid();
      signal(SIGCHLD, SIG_DFL);
      dup2(control.get(), kControlFd);  // In the socket's place.
      control.Close();
      path.copy(argument, path.size());
      _exit(Supervise(TaskFolder(path)));
    }
    control.Close();
    send(kControlFd, &error, sizeof error, MSG_NOSIGNAL);
  }
}

}  // namespace benchlane::agent
