#include "client/link/private_server.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "client/link/console.h"
#include "lib/base/hash.h"
#include "lib/base/process.h"
#include "lib/vendors/vendors.h"

namespace benchlane::client {
namespace {

constexpr char kIdleExit[] = "30m";

bool WaitUntil(absl::FunctionRef<bool()> done) {
  for (const absl::Duration end = Monotonic() + absl::Seconds(60); Monotonic() < end;) {
    if (done()) return true;
    absl::SleepFor(absl::Milliseconds(2));
  }
  return false;
}

bool Listens(const fs::path& path) {
  const Fd probe(socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un address = {};
  address.sun_family = AF_UNIX;
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// Starts one of our programs with its output in `log`, and waits until it is `ready`.
absl::Status StartDaemon(std::vector<std::string> argv, const fs::path& log,
                         absl::FunctionRef<bool()> ready) {
  const std::string name = argv[0];
  if (const fs::path beside = ProgramPath().parent_path() / name; PathExists(beside)) {
    argv[0] = beside;
  }
  // Each job brings its own shell's lists, so the first shell's must not bind the later ones.
  Environment environment = CurrentEnvironment();
  for (const vendors::Vendor& vendor : vendors::All())
    environment.erase(vendor.visibility_variable);
  ASSIGN_OR_RETURN(const Fd output, OpenFile(log, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  // It must not keep the user's folder busy.
  const Fd here(open(".", O_RDONLY | O_CLOEXEC));
  const bool moved = here.valid() && chdir("/") == 0;
  const absl::StatusOr<pid_t> pid = Spawn(argv, environment, {-1, output.get(), output.get()});
  if (moved && fchdir(here.get()) != 0) return ErrnoError("the current folder");
  if (!pid.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "no server is configured, and a private one needs benchlane-server and benchlane-agent "
        "beside this program or on PATH (",
        pid.status().message(), "); install both, or use `benchlane login FILE` to reach a fleet"));
  }
  bool ended = false;
  if (WaitUntil([&] { return ready() || (ended = waitpid(*pid, nullptr, WNOHANG) != 0); }) &&
      !ended) {
    return absl::OkStatus();
  }
  return absl::UnavailableError(absl::StrCat(
      "the private ", name,
      " did not start: ", Shorten(absl::StripAsciiWhitespace(ReadFile(log).value_or("")), 600)));
}

}  // namespace

absl::StatusOr<fs::path> PrivateServer::SocketPath() const {
  // It must fit a socket's address, and pass through gRPC's reading of it as a URI.
  const std::string path = folder_ / "socket";
  if (path.size() < 100 && IsUtf8(path) && path.find_first_of("%?#") == std::string::npos)
    return path;
  const fs::path shelter = absl::StrCat("/tmp/benchlane-", getuid());
  RETURN_IF_ERROR(MakeFolders(shelter, 0700));
  struct stat info = {};
  if (lstat(shelter.c_str(), &info) != 0 || info.st_uid != getuid() || (info.st_mode & 077) != 0) {
    return Invalid(shelter.native(), " is not yours alone; remove it, or shorten BENCHLANE_HOME");
  }
  return shelter / Sha256Hex(path).substr(0, 16);
}

absl::StatusOr<bool> PrivateServer::EnsureServer(const fs::path& socket) const {
  const std::string address = "unix:" + socket.native();
  const auto ready = [&] {
    return rpc::ReadAccess(access_file()).value_or(rpc::Access()).address == address &&
           Listens(socket);
  };
  // One that holds the lock but does not listen is starting or stopping.
  bool running = false;
  if (!WaitUntil([&] { return ServerPid() == 0 || (running = ready()); })) {
    return absl::UnavailableError(absl::StrCat("process ", ServerPid(), " holds ", data().native(),
                                               " but does not answer on this machine"));
  }
  if (running) return false;
  RETURN_IF_ERROR(StartDaemon(
      {"benchlane-server", "--data", data(), "--listen", address, "--idle-exit", kIdleExit},
      folder_ / "server.log", ready));
  return true;
}

absl::StatusOr<rpc::Access> PrivateServer::EnsureRunning(
    const std::vector<std::string>& agent_flags) const {
  RETURN_IF_ERROR(StartMissing(agent_flags, /*reviving=*/false));
  return rpc::ReadAccess(access_file());
}

absl::Status PrivateServer::Revive() const { return StartMissing({}, /*reviving=*/true); }

absl::Status PrivateServer::StartMissing(const std::vector<std::string>& agent_flags,
                                         bool reviving) const {
  static std::mutex threads;  // A file's lock keeps out only other processes.
  const std::lock_guard own_turn(threads);
  RETURN_IF_ERROR(MakeFolders(folder_, 0700));
  ASSIGN_OR_RETURN(const Fd turn, LockFile(folder_ / "start.lock", /*wait=*/true));
  if (RunsElsewhere()) {
    return absl::UnavailableError("another machine has just started the private server in " +
                                  folder_.native() + "; try again to get one for this machine");
  }
  if (reviving && PathExists(stop_mark()))
    return absl::UnavailableError("the private server was stopped");
  unlink(stop_mark().c_str());
  ASSIGN_OR_RETURN(const fs::path socket, SocketPath());
  ASSIGN_OR_RETURN(const bool started, EnsureServer(socket));
  if (AgentPid() == 0) {
    std::vector<std::string> argv = {"benchlane-agent", "--access", data() / "agent.access",
                                     "--state",         state(),    "--orphan-exit",
                                     kIdleExit};
    argv.insert(argv.end(), agent_flags.begin(), agent_flags.end());
    RETURN_IF_ERROR(StartDaemon(argv, folder_ / "agent.log", [&] { return AgentPid() != 0; }));
  }
  if (started) {
    Mention("started a private server and agent in ", folder_.native(),
            "; `benchlane local stop` ends them");
  }
  return absl::OkStatus();
}

absl::Status PrivateServer::Stop() const {
  ASSIGN_OR_RETURN(const Fd turn, LockFile(folder_ / "start.lock", /*wait=*/true));
  ReplaceFile(stop_mark(), "").IgnoreError();
  for (const pid_t pid : {AgentPid(), ServerPid()}) {
    if (pid > 0) kill(pid, SIGTERM);
  }
  if (WaitUntil([&] { return AgentPid() == 0 && ServerPid() == 0; })) return absl::OkStatus();
  return absl::UnavailableError("the private server or agent did not stop");
}

}  // namespace benchlane::client
