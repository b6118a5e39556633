#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/base/file.h"

namespace benchlane::source {

// The top of the git work tree that holds `folder`, an absolute path with no links in it.
std::optional<fs::path> FindWorkTree(const fs::path& folder);

struct GitState {
  // Empty before the first commit, and for a folder that the commit does not hold.
  std::string commit;
  // A tracked file in the folder differs from the commit.
  bool dirty = false;
  // Relative to the folder. Only with `list_ignored`.
  std::vector<std::string> ignored;
};

// Asks git about `folder`. Outside a work tree the state is empty and git is not run.
// `launcher` goes before git's own words, to run it as another user.
absl::StatusOr<GitState> ReadGitState(const fs::path& folder, bool list_ignored,
                                      std::vector<std::string> launcher = {});

}  // namespace benchlane::source
