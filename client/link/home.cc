#include "client/link/home.h"

#include "client/link/private_server.h"
#include "lib/base/process.h"
#include "lib/base/status.h"

namespace benchlane::client {
namespace {

absl::StatusOr<fs::path> HomeFolder(const char* xdg_variable, const char* under_home) {
  fs::path folder = GetEnv("BENCHLANE_HOME");
  if (folder.empty() && !GetEnv(xdg_variable).empty()) {
    folder = fs::path(GetEnv(xdg_variable)) / "benchlane";
  } else if (folder.empty() && !GetEnv("HOME").empty()) {
    folder = fs::path(GetEnv("HOME")) / under_home / "benchlane";
  }
  if (folder.empty()) return Invalid("neither BENCHLANE_HOME nor HOME is set");
  std::error_code error;
  const fs::path plain = fs::weakly_canonical(fs::absolute(folder, error), error);
  if (error) return Invalid(folder.native(), ": ", error.message());
  return plain;
}

// Machines that share a home folder cannot share a private server: its jobs must run where they are
// submitted. One that finds it taken gets a folder of its own, and keeps to that.
fs::path PrivateFolder(const fs::path& data) {
  const fs::path own = data / ("local-" + HostName());
  return PathExists(own) || PrivateServer(data / "local").RunsElsewhere() ? own : data / "local";
}

}  // namespace

absl::StatusOr<Home> FindHome() {
  ASSIGN_OR_RETURN(const fs::path config, HomeFolder("XDG_CONFIG_HOME", ".config"));
  ASSIGN_OR_RETURN(const fs::path data, HomeFolder("XDG_DATA_HOME", ".local/share"));
  // A home that has no cache is still a home.
  const absl::StatusOr<fs::path> cache = HomeFolder("XDG_CACHE_HOME", ".cache");
  return Home{config / "login.access", PrivateFolder(data), cache.value_or(data) / "snapshots"};
}

}  // namespace benchlane::client
