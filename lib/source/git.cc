#include "lib/source/git.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::source {

GitRunner::GitRunner(const fs::path& folder, absl::Duration timeout,
                     std::vector<std::string> launcher)
    : start_(std::move(launcher)), environment_(CurrentEnvironment()), timeout_(timeout) {
  start_.insert(start_.end(), {"git", "--no-optional-locks", "-C", folder});
  // A git hook sets these, and they would point git at the hook's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"}) {
    environment_.erase(name);
  }
  SetVariable("GIT_TERMINAL_PROMPT", "0");
  SetVariable("SSH_ASKPASS_REQUIRE", "never");
  SetVariable("GIT_ALLOW_PROTOCOL", "https:ssh:file");
}

void GitRunner::SetVariable(const std::string& name, std::string value) {
  environment_[name] = std::move(value);
}

void GitRunner::SetConfig(const std::string& assignment) {
  start_.insert(start_.end(), {"-c", assignment});
}

absl::StatusOr<ProcessOutput> GitRunner::Execute(const std::vector<std::string>& words,
                                                 const Patience& patience) const {
  std::vector<std::string> argv = start_;
  argv.insert(argv.end(), words.begin(), words.end());
  return RunProcess(argv, environment_, timeout_, patience);
}

absl::Status GitRunner::Fetch(const std::vector<std::string>& words, absl::string_view failure,
                              const Abandoned& abandoned) const {
  constexpr absl::Duration kLongestSilence = absl::Minutes(2);
  // Its progress is the sign of life, and it shows none while it unpacks a small pack.
  std::vector<std::string> all = {"-c", "fetch.unpackLimit=1", "fetch", "--progress"};
  all.insert(all.end(), words.begin(), words.end());
  const absl::StatusOr<ProcessOutput> git = Execute(all, {kLongestSilence, abandoned});
  if (!git.ok() || git->exit_code == 0) return Annotate(git.status(), failure);
  std::vector<absl::string_view> lines = absl::StrSplit(git->err, '\n', absl::SkipWhitespace());
  // Less the progress, and the indented line for each ref.
  std::erase_if(lines, [](absl::string_view line) {
    return line[0] == ' ' || absl::StrContains(absl::StripTrailingAsciiWhitespace(line), '\r');
  });
  return Invalid(failure, ": ", Shorten(absl::StrJoin(lines, "\n"), 400));
}

absl::StatusOr<std::string> GitRunner::Run(const std::vector<std::string>& words,
                                           absl::string_view failure) const {
  absl::StatusOr<ProcessOutput> git = Execute(words, {});
  if (!git.ok()) return Annotate(git.status(), failure);
  if (git->exit_code == 0) return std::move(git->out);
  return Invalid(failure, ": ", Shorten(absl::StripAsciiWhitespace(git->err), 400));
}

absl::StatusOr<std::string> GitRunner::CommitOf(const std::string& ref,
                                                absl::string_view repository) const {
  const std::string failure = absl::StrCat(Quoted(ref), " names no commit in ", repository);
  if (absl::StrContains(ref, '\0')) return Invalid(failure);
  ASSIGN_OR_RETURN(std::string commit,
                   Run({"rev-parse", "--verify", "--end-of-options", ref + "^{commit}"}, failure));
  absl::StripAsciiWhitespace(&commit);
  // Git also verifies "^main", and prints "^" and a hash.
  if (!IsCommitHash(commit)) return Invalid(failure);
  return commit;
}

std::vector<std::string> GitRunner::ParentsOf(const std::string& commit) const {
  const std::string object = Run({"cat-file", "commit", commit}, "").value_or("");
  std::vector<std::string> parents;
  for (absl::string_view line : absl::StrSplit(object, '\n')) {
    if (line.empty()) break;  // The message follows.
    if (absl::ConsumePrefix(&line, "parent ")) parents.emplace_back(line);
  }
  return parents;
}

bool IsCommitHash(absl::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == absl::string_view::npos;
}

std::vector<std::string> SplitPaths(absl::string_view printed) {
  return absl::StrSplit(printed, '\0', absl::SkipEmpty());
}

std::optional<fs::path> FindWorkTree(const fs::path& folder) {
  for (fs::path top = folder;; top = top.parent_path()) {
    std::error_code ignored;
    if (PathExists(top / ".git/HEAD") || fs::is_regular_file(top / ".git", ignored)) return top;
    if (top == top.parent_path()) return std::nullopt;
  }
}

absl::StatusOr<GitState> ReadGitState(const fs::path& folder, bool list_ignored,
                                      std::vector<std::string> launcher, bool any_owner) {
  const std::optional<fs::path> top = FindWorkTree(folder);
  if (!top) return GitState{};
  GitRunner git(folder, absl::Minutes(5), std::move(launcher));
  if (any_owner) git.SetConfig("safe.directory=*");
  const absl::StatusOr<std::string> status =
      git.Run({"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
               "--ignore-submodules=untracked", list_ignored ? "-unormal" : "-uno",
               list_ignored ? "--ignored=matching" : "--ignored=no", "--", "."},
              folder.native() + " is in a git repository, but git cannot read it");
  if (!status.ok()) return Invalid(status.status().message());

  GitState state{.tracks = list_ignored};
  const std::string prefix = folder == *top ? "" : folder.lexically_relative(*top).native() + "/";
  for (absl::string_view line : absl::StrSplit(*status, '\0', absl::SkipEmpty())) {
    if (absl::ConsumePrefix(&line, "# branch.oid ")) {
      if (line != "(initial)") state.commit = std::string(line);
    } else if (absl::ConsumePrefix(&line, "! ")) {
      if (absl::StartsWith(prefix, line)) return GitState{};
      absl::ConsumePrefix(&line, prefix);
      state.ignored.emplace_back(absl::StripSuffix(line, "/"));
    } else if (absl::ConsumePrefix(&line, "? ")) {
      if (absl::StartsWith(prefix, line)) state.tracks = false;
      absl::ConsumePrefix(&line, prefix);
      state.untracked.emplace_back(absl::StripSuffix(line, "/"));
    } else if (line[0] == '1' || line[0] == 'u') {
      state.dirty = true;
    }
  }
  if (prefix.empty()) return state;
  // A commit that holds nothing of the folder says nothing about its code.
  const absl::Status held = git.Run({"rev-parse", "--verify", "HEAD:./"}, folder.native()).status();
  if (!absl::IsInvalidArgument(held)) {
    RETURN_IF_ERROR(held);
    return state;
  }
  state.commit.clear();
  state.dirty = false;
  return state;
}

}  // namespace benchlane::source
