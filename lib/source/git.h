#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "lib/base/file.h"
#include "lib/base/process.h"

namespace benchlane::source {

// Runs git in one folder. It never prompts, and has no transport but https, ssh and file.
class GitRunner {
 public:
  // `launcher` goes before git's own words, to run it as another user.
  GitRunner(const fs::path& folder, absl::Duration timeout, std::vector<std::string> launcher = {});

  // These hold for every later command.
  void SetVariable(const std::string& name, std::string value);
  void SetConfig(const std::string& assignment);

  // What the command printed. If git refuses: INVALID_ARGUMENT, with `failure` and then git's
  // words. Another code means that it could not start or ran out of time.
  absl::StatusOr<std::string> Run(const std::vector<std::string>& words,
                                  absl::string_view failure) const;

  // Runs `git fetch` with these words, and gives up on a host that has long sent nothing.
  absl::Status Fetch(const std::vector<std::string>& words, absl::string_view failure,
                     const Abandoned& abandoned = nullptr) const;

  // The whole hash of the commit that `ref` names. `repository` names this one in a message.
  absl::StatusOr<std::string> CommitOf(const std::string& ref, absl::string_view repository) const;

  // Their hashes, those that a shallow clone hides too. None if there is no such commit.
  std::vector<std::string> ParentsOf(const std::string& commit) const;

 private:
  absl::StatusOr<ProcessOutput> Execute(const std::vector<std::string>& words,
                                        const Patience& patience) const;

  std::vector<std::string> start_;
  Environment environment_;
  absl::Duration timeout_;
};

// Whether `text` is a whole hash, as git prints it.
bool IsCommitHash(absl::string_view text);

// The top of the git work tree that holds `folder`, an absolute path with no links in it.
std::optional<fs::path> FindWorkTree(const fs::path& folder);

struct GitState {
  // Empty before the first commit, and for a folder that the commit does not hold.
  std::string commit;
  // A tracked file in the folder differs from the commit.
  bool dirty = false;
  // The rest come only with `list_ignored`. Paths are relative to the folder.
  std::vector<std::string> ignored;
  // Whether git tracks the folder's files, but for those that are or lie in one of `untracked`.
  bool tracks = false;
  std::vector<std::string> untracked;
};

// Asks git about `folder`. Outside a work tree the state is empty and git is not run.
// `launcher` goes before git's own words, to run it as another user. Only with `any_owner` does git
// read a repository of somebody else, whose configuration can run programs.
absl::StatusOr<GitState> ReadGitState(const fs::path& folder, bool list_ignored,
                                      std::vector<std::string> launcher = {},
                                      bool any_owner = false);

// The paths in what a command printed under `-z`.
std::vector<std::string> SplitPaths(absl::string_view printed);

}  // namespace benchlane::source
