#include "client/link/home.h"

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

}  // namespace

absl::StatusOr<Home> FindHome() {
  ASSIGN_OR_RETURN(const fs::path config, HomeFolder("XDG_CONFIG_HOME", ".config"));
  ASSIGN_OR_RETURN(const fs::path data, HomeFolder("XDG_DATA_HOME", ".local/share"));
  // A home that has no cache is still a home.
  const absl::StatusOr<fs::path> cache = HomeFolder("XDG_CACHE_HOME", ".cache");
  return Home{config / "login.access", data / "local", cache.value_or(data) / "snapshots"};
}

}  // namespace benchlane::client
