#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/coordinator/state.h"

namespace benchlane::server {

struct ServerOptions {
  fs::path data;
  // HOST:PORT, or unix:PATH for a private server, which serves one user on their own machine.
  std::string listen = "0.0.0.0:7420";
  // The address in access files. Empty: made from `listen`.
  std::string advertise;
  // HOST:PORT for Prometheus. Empty: none.
  std::string metrics;
  Settings settings;
  int max_followers = 1000;
  // How long a finished job keeps its logs, artifacts and source.
  std::optional<absl::Duration> retention;
  // Ends the server after this long with no job and no call.
  std::optional<absl::Duration> idle_exit;
};

// Runs until SIGINT, SIGTERM or the idle limit. Call it before any thread has started.
absl::Status Serve(ServerOptions options);

}  // namespace benchlane::server
