#include "agent/supervisor/command.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// Takes `setup`, `run` and an argv as arguments, so that no text of one can swallow the handshake
// and no value is pasted into shell text. A setup whose last command fails ends the shell. The
// environment of `python.install` goes before any that `setup` has activated. Its numbers are
// kHandshakeFd and kVariablesFd.
constexpr char kDriver[] =
    R"(__setup=$1 __run=$2; shift 2; __argv=("$@"); set --; eval "$__setup"; )"
    R"({ if [[ $__setup ]]; then if [[ -e ${BENCHLANE_VENV-}/bin/activate && ${BENCHLANE_VENV-} ]]; )"
    R"(then export VIRTUAL_ENV=$BENCHLANE_VENV PATH=$BENCHLANE_VENV/bin:$PATH; fi; )"
    R"(command -p env -0 >&218 || :; fi; )"
    R"(printf . >&217; TMOUT= read -r -u 217 _; exec 217>&- 218>&-; } 2>/dev/null; )"
    R"(if [[ ${__argv[@]+x} ]]; then exec -- "${__argv[@]}"; else eval "$__run"; fi)";

[[noreturn]] void DieInChild(const std::string& what) {
  const int error = errno;
  dprintf(STDERR_FILENO, "benchlane: %s: %s\n", what.c_str(), std::strerror(error));
  _exit(error == ENOENT ? 127 : 126);
}

void PrepareChild(const disk::Launch& launch, int output, int handshake, int variables) {
  setsid();  // So that a script's `kill 0` does not reach the supervisor.
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(handshake, kHandshakeFd);
  if (variables >= 0) dup2(variables, kVariablesFd);
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (launch.has_user() && !BecomeUser(launch.user())) DieInChild("cannot change user");
}

}  // namespace

bool BecomeUser(const disk::Launch::User& user) {
  return setgroups(user.groups_size(), user.groups().data()) == 0 && setgid(user.gid()) == 0 &&
         setuid(user.uid()) == 0;
}

void ShakeHands() {
  char byte = '.';
  if (write(kHandshakeFd, &byte, 1) != 1 || read(kHandshakeFd, &byte, 1) != 1) _exit(126);
  close(kHandshakeFd);
}

void BecomeCommand(const disk::Launch& launch) {
  const v1::Command& command = launch.spec().command();
  std::vector<std::string> argv(launch.argv().begin(), launch.argv().end());
  if (argv.empty() || !command.setup().empty()) {
    // By path where it can be, since the job may have set a PATH without it.
    argv.insert(argv.begin(),
                {PathExists("/bin/bash") ? "/bin/bash" : "bash", "--norc", "-eo", "pipefail", "-c",
                 kDriver, "bash", command.setup(), command.script()});
  } else {
    ShakeHands();
  }
  const std::vector<std::string> variables(launch.environment().begin(),
                                           launch.environment().end());
  std::vector<char*> environment = CStrings(variables);
  environ = environment.data();  // The search for the program uses the run's PATH.
  // A view has the folder at two paths, and PWD says which the command is to see.
  const std::string folder = launch.own_code().mounted() ? GetEnv("PWD") : launch.folder();
  if (chdir(folder.c_str()) != 0) DieInChild(folder);
  execvp(argv[0].c_str(), CStrings(argv).data());
  DieInChild(argv[0]);
}

absl::StatusOr<std::pair<Fd, Fd>> MakeOutputPipe(const disk::Launch& launch) {
  ASSIGN_OR_RETURN(auto pipe, MakePipe());
  fcntl(pipe.first.get(), F_SETPIPE_SZ, static_cast<int>(kChunkBytes));
  fcntl(pipe.first.get(), F_SETFL, O_NONBLOCK);
  if (launch.has_user() && fchown(pipe.second.get(), launch.user().uid(), launch.user().gid()) != 0)
    return ErrnoError("cannot change user");
  return pipe;
}

absl::StatusOr<Child> StartChild(const disk::Launch& launch, int output, int variables,
                                 absl::FunctionRef<void()> become) {
  std::pair<Fd, Fd> pipe;
  if (output < 0) {
    ASSIGN_OR_RETURN(pipe, MakeOutputPipe(launch));
    output = pipe.second.get();
  }
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return ErrnoError("socketpair");
  Fd ours(ends[0]), theirs(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) return ErrnoError("cannot start the command");
  if (pid == 0) {
    PrepareChild(launch, output, theirs.get(), variables);
    // `become` need not start a program, which would close these.
    for (Fd* fd : {&ours, &theirs, &pipe.first, &pipe.second}) fd->Close();
    become();
    _exit(126);
  }
  return Child{pid, std::move(pipe.first), std::move(ours)};
}

}  // namespace benchlane::agent
