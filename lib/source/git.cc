#include "lib/source/git.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::source {

std::optional<fs::path> FindWorkTree(const fs::path& folder) {
  for (fs::path top = folder;; top = top.parent_path()) {
    std::error_code ignored;
    if (PathExists(top / ".git/HEAD") || fs::is_regular_file(top / ".git", ignored)) return top;
    if (top == top.parent_path()) return std::nullopt;
  }
}

absl::StatusOr<GitState> ReadGitState(const fs::path& folder, bool list_ignored,
                                      std::vector<std::string> launcher) {
  const std::optional<fs::path> top = FindWorkTree(folder);
  if (!top) return GitState{};
  Environment environment = CurrentEnvironment();
  // A git hook sets these, and they would point git at the hook's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment.erase(name);
  launcher.insert(launcher.end(), {"git", "--no-optional-locks", "-C", folder});
  const auto run_git = [&](std::vector<std::string> words) {
    words.insert(words.begin(), launcher.begin(), launcher.end());
    return RunProcess(words, environment, absl::Minutes(5));
  };
  const absl::StatusOr<ProcessOutput> git =
      run_git({"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
               "--ignore-submodules=untracked", list_ignored ? "-unormal" : "-uno",
               list_ignored ? "--ignored=matching" : "--ignored=no", "--", "."});
  if (!git.ok() || git->exit_code != 0) {
    const absl::string_view why = git.ok() ? git->err : git.status().message();
    return Invalid(folder.native(), " is in a git repository, but git cannot read it: ",
                   Shorten(absl::StripAsciiWhitespace(why), 400));
  }

  GitState state;
  const std::string prefix = folder == *top ? "" : folder.lexically_relative(*top).native() + "/";
  for (absl::string_view line : absl::StrSplit(git->out, '\0', absl::SkipEmpty())) {
    if (absl::ConsumePrefix(&line, "# branch.oid ")) {
      if (line != "(initial)") state.commit = std::string(line);
    } else if (absl::ConsumePrefix(&line, "! ")) {
      if (absl::StartsWith(prefix, line)) return GitState{};
      absl::ConsumePrefix(&line, prefix);
      state.ignored.emplace_back(absl::StripSuffix(line, "/"));
    } else if (line[0] == '1' || line[0] == 'u') {
      state.dirty = true;
    }
  }
  if (prefix.empty()) return state;
  // A commit that holds nothing of the folder says nothing about its code.
  ASSIGN_OR_RETURN(const ProcessOutput tree, run_git({"rev-parse", "--verify", "HEAD:./"}));
  return tree.exit_code == 0 ? state : GitState{.ignored = state.ignored};
}

}  // namespace benchlane::source
