#include "agent/supervisor/contained/inside.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "absl/time/clock.h"
#include "agent/supervisor/contained/image_files.h"
#include "agent/supervisor/descriptors.h"
#include "agent/supervisor/shell_settings.h"
#include "agent/supervisor/supervisor.h"
#include "agent/supervisor/task_run.h"
#include "lib/base/text.h"

namespace benchlane::agent {
namespace {

bool ConnectToOutside() {
  close(kControlFd);
  sockaddr_un address = {.sun_family = AF_UNIX};
  std::memcpy(address.sun_path, kSocketInside, sizeof kSocketInside);
  return socket(AF_UNIX, SOCK_SEQPACKET, 0) == kControlFd &&
         connect(kControlFd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

bool NeedsBash(const disk::Launch& launch) {
  const v1::Command& command = launch.spec().command();
  return !command.script().empty() || !command.setup().empty() || command.has_service();
}

void FailIfWorkIsLost(const disk::Launch& launch, absl::Time started, v1::Outcome& outcome) {
  if (outcome.ending() != v1::Outcome::ENDING_EXITED || outcome.exit_code() != 0) return;
  const std::string volume = FindChangedVolume(launch.container(), started);
  if (volume.empty()) return;
  outcome.set_ending(v1::Outcome::ENDING_FAILED);
  outcome.set_reason(absl::StrCat("it wrote into ", Quoted(volume), ", a volume of its image that ",
                                  "the runs get afresh; write to the workspace or to HOME, as ",
                                  "`pip install --user` does"));
}

// Waits a moment for word from outside. False once there can be none.
bool OutsideListens() {
  pollfd event = {kControlFd, 0, 0};
  return poll(&event, 1, static_cast<int>(absl::ToInt64Milliseconds(kBetweenWrites))) == 0;
}

}  // namespace

int SuperviseInside() {
  if (!ConnectToOutside()) return 1;
  const sigset_t signals = BecomeSupervisor();
  std::string word(1, '\0');
  std::vector<Fd> files = ReceiveWithFiles(kControlFd, word);
  disk::Launch launch;
  if (files.size() < 3 || !launch.ParseFromFileDescriptor(files[0].get())) return 1;
  files.resize(4);
  if (NeedsBash(launch) && !PathExists("/bin/bash") && !PathExists("/usr/bin/bash") &&
      !PathExists("/usr/local/bin/bash")) {
    const v1::Outcome refusal = FaultOf(
        Invalid("its image has no bash, which shell text needs; give `run` as a list of words"));
    return refusal.SerializeToFileDescriptor(files[1].get()) ? 0 : 1;
  }
  const std::vector<std::string> unmet = AdoptShellSettings(launch.spec().shell());
  LeadToImagesUserPackages(launch.container());
  const absl::Time started = absl::Now();
  TaskRun run(launch, {std::move(files[2]), std::move(files[3])});
  v1::Outcome outcome = run.Run(signals, [](int64_t setup_bytes) {
    WriteAll(kControlFd, absl::StrCat(absl::ToInt64Nanoseconds(Monotonic()), " ", setup_bytes))
        .IgnoreError();
  });
  for (const std::string& setting : unmet)
    outcome.add_notes("its container could not take the agent's " + setting);
  if (launch.spec().kind() == v1::RUN_KIND_PREPARE) FailIfWorkIsLost(launch, started, outcome);
  while (!run.FlushLogs()) {
    if (!OutsideListens()) return 1;
  }
  return outcome.SerializeToFileDescriptor(files[1].get()) ? 0 : 1;
}

}  // namespace benchlane::agent
