// A call into a sick driver can block or crash, so every one is made by a helper: the agent's
// program started anew, with one thread.
#pragma once

#include <sys/types.h>

#include <vector>

#include "absl/status/statusor.h"
#include "agent/devices/discover.h"

namespace benchlane::agent {

// The agent's first argument when it is to be the helper. The discovery flags follow.
inline constexpr char kProbeArgument[] = "probe";

// The helper's whole life: it answers each watch::Request with a watch::Sweep. Returns the exit
// code.
int RunProbeProcess(const DiscoveryOptions& options);

// The agent's end. A helper dies with the thread that started it.
class ProbeProcess {
 public:
  explicit ProbeProcess(DiscoveryOptions options) : options_(std::move(options)) {}
  ProbeProcess(const ProbeProcess&) = delete;
  ~ProbeProcess() { Stop(); }

  // Starts a helper if none runs; that one's answer has an inventory. After an error none runs.
  absl::StatusOr<watch::Sweep> Ask(const watch::Request& request, absl::Duration patience);

  // Does not wait: a process that is stuck in a driver may never end.
  void Stop();
  // Collects those that were stopped and have ended.
  void Reap();

  bool running() const { return socket_.valid(); }

 private:
  absl::Status Start();
  absl::StatusOr<watch::Sweep> Exchange(const watch::Request& request, absl::Duration patience);

  const DiscoveryOptions options_;
  pid_t pid_ = 0;
  Fd socket_;
  std::vector<pid_t> dying_;
};

}  // namespace benchlane::agent
