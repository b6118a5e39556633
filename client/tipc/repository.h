#pragma once

#include <string>

#include "client/tipc/dialect.h"
#include "lib/base/file.h"

namespace benchlane::tipc {

// The Paddle repository that the user stands in.
struct Repository {
  const Dialect* dialect = nullptr;
  // Absolute. The root is what gets shipped.
  fs::path root;
  // Where upstream's scripts run, relative to the root. Empty: there.
  std::string folder;
  // The root, as a job file in the current folder names it.
  std::string source = ".";

  std::string Name() const;
  fs::path WorkingFolder() const { return folder.empty() ? root : root / folder; }
};

// `dialect` is a dialect's name, or empty to go by the repository's.
absl::StatusOr<Repository> FindRepository(const fs::path& current, const std::string& dialect);

// The history's name: the repository and the config's place in it, since configs share model names.
std::string JobName(const Repository& repository, const fs::path& config);

}  // namespace benchlane::tipc
