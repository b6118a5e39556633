#include "agent/supervisor/contained/outside.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "agent/containers/engines.h"
#include "agent/containers/run_words.h"
#include "agent/supervisor/contained/engine_process.h"
#include "agent/supervisor/contained/pull.h"
#include "agent/supervisor/descriptors.h"
#include "agent/supervisor/orphans.h"
#include "agent/supervisor/supervisor.h"
#include "lib/base/text.h"
#include "lib/spec/image.h"
#include "lib/spec/shell_settings.h"

namespace benchlane::agent {
namespace {

using Event = EngineProcess::Event;

// Some storage drivers copy the whole image first.
constexpr absl::Duration kTimeToStart = absl::Minutes(10);
// For the supervisor inside to end the command's tree, and for the engine to clean up.
constexpr absl::Duration kTimeToEnd = absl::Seconds(30);

absl::StatusOr<Fd> Listen(const TaskFolder& folder, const disk::Launch& launch) {
  // By descriptor, since the folder's path may be too long for a socket's address.
  ASSIGN_OR_RETURN(const Fd place, OpenFile(folder.path(), O_PATH));
  sockaddr_un address = {.sun_family = AF_UNIX};
  absl::StrCat("/proc/self/fd/", place.get(), "/", folder.socket().filename().native())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  Fd listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(address.sun_path, 0600) != 0 ||
      (launch.has_user() && chown(address.sun_path, launch.user().uid(), -1) != 0) ||
      listen(listener.get(), 1) != 0) {
    return absl::InternalError(ErrnoError(folder.socket().native()).message());
  }
  return listener;
}

class ContainedTask {
 public:
  ContainedTask(const TaskFolder& folder, const disk::Launch& launch, const sigset_t& signals)
      : folder_(folder), launch_(launch), engine_(signals) {}

  absl::StatusOr<v1::Outcome> Run(const TaskLogs& logs) {
    RETURN_IF_ERROR(Start());
    RETURN_IF_ERROR(HandOver(logs));
    Follow();
    v1::Outcome outcome;
    lseek(outcome_.get(), 0, SEEK_SET);
    if (outcome.ParseFromFileDescriptor(outcome_.get()) &&
        outcome.ending() != v1::Outcome::ENDING_UNSPECIFIED) {
      return outcome;
    }
    return ended_by_.ok() ? absl::InternalError("the supervisor in its container died") : ended_by_;
  }

  // False if the engine may have left something.
  bool AwaitEngine() {
    link_.Close();
    const absl::Duration deadline = Monotonic() + kTimeToEnd;
    while (started_ && engine_.Await(-1, deadline) != Event::kEnded && Monotonic() < deadline)
      continue;
    return engine_.succeeded();
  }

 private:
  // Notes a request to end, after which there is little time.
  void Heed(Event event) {
    if (!ended_by_.ok() || (event != Event::kStopAsked && event != Event::kShutdown)) return;
    ended_by_ =
        event == Event::kStopAsked ? absl::CancelledError("") : absl::AbortedError(kToldToEnd);
    deadline_ = Monotonic() + kTimeToEnd;
  }

  // An engine that was killed while it makes a container could leave one, so it may finish.
  absl::Status Start() {
    ASSIGN_OR_RETURN(const Fd listener, Listen(folder_, launch_));
    const Fd said(memfd_create("engine", MFD_CLOEXEC));
    RETURN_IF_ERROR(engine_.Start(RunWords(launch_, folder_.path()), launch_, said.get()));
    started_ = true;
    deadline_ = Monotonic() + kTimeToStart;
    Event event = Event::kStopAsked;
    while (event == Event::kStopAsked || event == Event::kShutdown)
      Heed(event = engine_.Await(listener.get(), deadline_));
    RETURN_IF_ERROR(ended_by_);
    if (event == Event::kReadable)
      link_ = Fd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (link_.valid()) return absl::OkStatus();
    const std::string failure = launch_.container().engine() + " did not start its container";
    if (event == Event::kLate)
      return absl::InternalError(failure + " in " + FormatSpan(kTimeToStart));
    const std::string why = LastWordsOf(ReadAt(said.get(), 0, kChunkBytes).value_or(""));
    const bool lacks_toolkit = absl::StrContains(why, "CDI") || absl::StrContains(why, "[[gpu]]");
    return absl::InternalError(
        absl::StrCat(failure, ": ", why,
                     lacks_toolkit ? "; the agent needs NVIDIA's Container Toolkit, and for Podman "
                                     "`nvidia-ctk cdi generate`"
                                   : ""));
  }

  absl::Status HandOver(const TaskLogs& logs) {
    disk::Launch inner = launch_;
    inner.clear_user();
    *inner.mutable_spec()->mutable_shell() = spec::ReadShellSettings();
    const Fd launch(memfd_create("launch", MFD_CLOEXEC));
    std::vector<int> files = {launch.get(), outcome_.get(), logs.log.get()};
    if (logs.service_log.valid()) files.push_back(logs.service_log.get());
    if (inner.SerializeToFileDescriptor(launch.get()) && lseek(launch.get(), 0, SEEK_SET) == 0 &&
        SendWithFiles(link_.get(), ".", files)) {
      return absl::OkStatus();
    }
    return absl::InternalError(ErrnoError("cannot reach into its container").message());
  }

  // Until the supervisor inside has ended. It may outlive the engine's client.
  void Follow() {
    deadline_ = absl::InfiniteDuration();
    while (true) {
      const Event event = engine_.Await(link_.get(), deadline_, /*heed_end=*/false);
      Heed(event);
      if (event == Event::kStopAsked) WriteAll(link_.get(), "x").IgnoreError();
      if (event == Event::kShutdown) shutdown(link_.get(), SHUT_WR);
      if (event == Event::kLate) return KillInside();
      if (event != Event::kReadable) continue;
      char text[64];
      const ssize_t got = read(link_.get(), text, sizeof text);
      if (got <= 0) return;
      const std::pair<std::string, std::string> words =
          absl::StrSplit(absl::string_view(text, got), ' ');
      if (int64_t ns = 0, setup_bytes = 0;
          absl::SimpleAtoi(words.first, &ns) && absl::SimpleAtoi(words.second, &setup_bytes))
        NoteBeginning(folder_, launch_.spec(), absl::Nanoseconds(ns), setup_bytes);
    }
  }

  void KillInside() const {
    ucred peer = {};
    socklen_t size = sizeof peer;
    if (getsockopt(link_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0)
      kill(peer.pid, SIGKILL);
  }

  const TaskFolder& folder_;
  const disk::Launch& launch_;
  EngineProcess engine_;
  const Fd outcome_{memfd_create("outcome", MFD_CLOEXEC)};
  Fd link_;
  bool started_ = false;
  absl::Status ended_by_;
  absl::Duration deadline_;
};

}  // namespace

v1::Outcome SuperviseContainer(const TaskFolder& folder, const disk::Launch& launch,
                               const sigset_t& signals, const TaskLogs& logs) {
  if (launch.spec().repeat() == spec::kPullPosition)
    return PullImage(folder, launch, signals, logs.log);
  absl::StatusOr<v1::Outcome> ended;
  bool clean = false;
  {
    ContainedTask task(folder, launch, signals);
    ended = task.Run(logs);
    clean = task.AwaitEngine();
  }
  if (!clean) KillOrphans(folder);
  v1::Outcome outcome = ended.ok() ? *std::move(ended) : FaultOf(ended.status());
  (*outcome.mutable_facts()->mutable_values())[spec::kImageDigestFact] =
      launch.spec().command().image_digest();
  return outcome;
}

}  // namespace benchlane::agent
