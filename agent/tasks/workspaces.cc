#include "agent/tasks/workspaces.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "agent/tasks/tree_seal.h"
#include "lib/base/hash.h"
#include "lib/base/text.h"
#include "lib/source/git_trees.h"

namespace benchlane::agent {
namespace {

// In a copy that is ours, a link takes the place of what is there. In a workdir it never does.
absl::Status MakeLinks(const v1::Command& command, const fs::path& folder, bool ours) {
  for (const v1::Binding& link : command.links()) {
    const fs::path path = folder / link.name();
    const std::string where = "link " + Quoted(link.name());
    std::error_code error;
    if (!fs::exists(link.value(), error)) {
      return Invalid(where, ": ", link.value(), " is not on this agent");
    }
    RETURN_IF_ERROR(Annotate(MakeParentsInside(folder, link.name()), "links"));
    if (ours && fs::read_symlink(path, error) != link.value()) RETURN_IF_ERROR(RemoveTree(path));
    if (symlink(link.value().c_str(), path.c_str()) != 0 && errno != EEXIST) {
      return Invalid(ErrnoError(where).message());
    }
    if (fs::read_symlink(path, error) != link.value() &&
        !fs::equivalent(path, link.value(), error)) {
      return Invalid(where, ": the workdir already has something else there");
    }
  }
  return absl::OkStatus();
}

bool IsEmptyFolder(const fs::path& path) { return NamesIn(path).empty(); }

}  // namespace

absl::Status MakeOnce(const fs::path& folder,
                      absl::FunctionRef<absl::Status(const fs::path&)> make) {
  if (PathExists(folder)) return absl::OkStatus();
  const fs::path draft = folder.native() + ".draft";
  RETURN_IF_ERROR(RemoveTree(draft));
  RETURN_IF_ERROR(make(draft));
  return rename(draft.c_str(), folder.c_str()) == 0 ? absl::OkStatus()
                                                    : ErrnoError(folder.native());
}

Workspaces::Workspaces(StateFolder& state) : state_(state), sources_(state) {
  const ActAs user(state_.account());
  for (const std::string& key : NamesIn(state.workspaces())) {
    if (IsHex(key, 16) && StagesDone(key) > 0) prepared_.insert(key);
  }
}

int Workspaces::StagesDone(const std::string& key) const {
  int stages = 0;
  const std::string text = ReadFile(state_.workspaces() / key / "stages", 16).value_or("");
  return absl::SimpleAtoi(text, &stages) ? stages : 0;
}

fs::path Workspaces::BuildFolder(const v1::TaskSpec& spec) const {
  return state_.workspaces() / spec.workspace() / "build";
}

absl::Status Workspaces::FillFolder(const v1::TaskSpec& spec, const v1::Manifest& manifest,
                                    const fs::path& folder) {
  const fs::path tree = state_.workspaces() / spec.workspace() / "tree";
  const bool from_git = !spec.git_url().empty();
  if (from_git && (folder == tree || spec.stages() == 0)) {
    const std::lock_guard one_fetch(git_mutex_);  // Lanes that start together share the checkout.
    RETURN_IF_ERROR(MakeOnce(tree, [&](const fs::path& draft) {
      return source::CheckOutCommit(spec.git_url(), spec.commit(), draft,
                                    LauncherFor(state_.account()));
    }));
  }
  return MakeOnce(folder, [&](const fs::path& draft) {
    if (folder == tree) return sources_.WriteTree(manifest, draft, nullptr);
    const FillCopy reuse = [&](const fs::path& from, const fs::path& to) {
      if (FileSize(from) < Spares::kLeastBytes) return false;
      spares_.Note(spec.lane(), from, folder / to.lexically_relative(draft));
      return spares_.Reuse(from, to);
    };
    if (!from_git && spec.stages() == 0) return sources_.WriteTree(manifest, draft, reuse);
    const std::string broken = FindBreak(tree, ReadFile(tree.parent_path() / "seal").value_or(""));
    if (broken.empty()) return CopyTree(tree, draft, reuse);
    return absl::OutOfRangeError(
        absl::StrCat(Quoted(broken), " has changed in its prepared workspace on the agent"));
  });
}

absl::StatusOr<fs::path> Workspaces::Enter(const v1::TaskSpec& spec, const FetchBlobs& fetch) {
  const fs::path workspace = state_.workspaces() / spec.workspace();
  const bool preparing = spec.kind() == v1::RUN_KIND_PREPARE;
  const bool ours = spec.workdir().empty();
  // The sides of a duet may share a workspace, and must not write into one copy of it.
  const std::string copy =
      spec.has_duet() ? absl::StrCat(spec.workspace(), "-", spec.duet().seat()) : spec.workspace();
  const fs::path folder = !ours       ? fs::path(spec.workdir())
                          : preparing ? workspace / "tree"
                                      : state_.lanes() / spec.lane() / copy;
  const int stages_needed = preparing ? spec.repeat() : spec.stages();
  const bool starts_over = preparing && stages_needed == 0;
  v1::Manifest manifest;
  if (!spec.manifest().empty() && stages_needed == 0 && (starts_over || !PathExists(folder))) {
    ASSIGN_OR_RETURN(manifest, sources_.Fetch(spec.manifest(), fetch));
  }
  if (starts_over) {
    const std::lock_guard lock(mutex_);
    prepared_.erase(spec.workspace());
    state_.Discard(workspace);
  }

  const ActAs user(state_.account());
  if (StagesDone(spec.workspace()) < stages_needed) {
    return absl::OutOfRangeError("its prepared workspace is no longer on the agent");
  }
  if (preparing && StagesDone(spec.workspace()) > stages_needed) {  // A retry goes back to it.
    RETURN_IF_ERROR(
        ReplaceFile(workspace / "stages", absl::StrCat(stages_needed), Durability::kSynced));
  }
  RETURN_IF_ERROR(MakeFolders(BuildFolder(spec)));
  utimensat(AT_FDCWD, workspace.c_str(), nullptr, 0);  // Its last use.
  if (std::error_code error; !ours && !fs::is_directory(folder, error)) {
    return Invalid("workdir ", folder.native(), " is not a folder on this agent");
  }
  if (!PathExists(folder)) RETURN_IF_ERROR(FillFolder(spec, manifest, folder));
  if (const std::string& start = spec.command().start_in(); !start.empty()) {
    if (std::error_code error; !IsPlainPath(start) || !fs::is_directory(folder / start, error))
      return Invalid("its source has no folder ", Quoted(start), " to start in");
  }
  RETURN_IF_ERROR(MakeLinks(spec.command(), StartFolder(spec, folder), ours));
  return folder;
}

absl::Status Workspaces::CheckBuiltFrom(const v1::TaskSpec& spec, const std::string& commit) {
  if (spec.stages() == 0) return absl::OkStatus();
  const ActAs user(state_.account());
  // Each stage has its own record, since the stages themselves may move it, as with `git pull`.
  const auto file_of = [&](int stage) {
    return state_.workspaces() / spec.workspace() /
           (stage == spec.stages() ? "commit" : absl::StrCat("commit-", stage));
  };
  const bool preparing = spec.kind() == v1::RUN_KIND_PREPARE;
  const int stage = preparing ? spec.repeat() : spec.stages();
  const absl::StatusOr<std::string> built = ReadFile(file_of(stage), 128);
  if (built.ok() && *built != commit) {
    if (!preparing) {
      return absl::OutOfRangeError("its workdir moved to another commit after it was prepared");
    }
    return Invalid("the earlier stages left the workdir at commit ", built->substr(0, 12),
                   ", and it has moved since; check that out, or retry without --from");
  }
  for (int later = stage + 1; later <= spec.stages(); ++later) {
    RETURN_IF_ERROR(RemoveTree(file_of(later)));
  }
  return built.ok() ? absl::OkStatus() : ReplaceFile(file_of(stage), commit);
}

absl::Status Workspaces::MarkStageDone(const v1::TaskSpec& spec) {
  const ActAs user(state_.account());
  const fs::path workspace = state_.workspaces() / spec.workspace();
  const absl::StatusOr<Fd> folder = OpenFile(workspace, O_RDONLY | O_DIRECTORY);
  if (!folder.ok()) return absl::OkStatus();  // The next task will find it missing, and say so.
  if (spec.workdir().empty() && spec.repeat() + 1 == spec.stages()) {
    RETURN_IF_ERROR(ReplaceFile(workspace / "seal", SealTree(workspace / "tree")));
  }
  // This also keeps the build's write-back out of the measurements that follow.
  if (syncfs(folder->get()) != 0) return ErrnoError(workspace.native());
  RETURN_IF_ERROR(ReplaceFile(workspace / "stages", absl::StrCat(spec.repeat() + 1)));
  const std::lock_guard lock(mutex_);
  prepared_.insert(spec.workspace());
  return absl::OkStatus();
}

std::vector<std::string> Workspaces::Prepared() {
  const std::lock_guard lock(mutex_);
  return {prepared_.begin(), prepared_.end()};
}

Removed Workspaces::Evict(const std::set<std::string>& in_use, const Retention& retention) {
  const bool short_of_room = IsNearlyFull(state_.root());
  spares_.Drop(short_of_room ? absl::ZeroDuration() : absl::Seconds(30));
  Removed removed{sources_.Trim(short_of_room)};
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<absl::Time, std::string>> by_last_use;
  for (const std::string& key : NamesIn(state_.workspaces())) {
    const fs::path workspace = state_.workspaces() / key;
    struct stat info = {};
    if (in_use.contains(key) || lstat(workspace.c_str(), &info) != 0) continue;
    if (!prepared_.contains(key) && IsEmptyFolder(workspace / "build")) {
      state_.Discard(workspace);
    } else {
      by_last_use.emplace_back(absl::TimeFromTimespec(info.st_mtim), key);
    }
  }
  std::ranges::sort(by_last_use);
  for (size_t i = 0; i < by_last_use.size(); ++i) {
    const auto& [last_use, key] = by_last_use[i];
    if (by_last_use.size() - i > retention.count || absl::Now() - last_use > retention.age ||
        (short_of_room && i == 0)) {
      prepared_.erase(key);
      state_.Discard(state_.workspaces() / key);
      ++removed.workspaces;
    }
  }
  return removed;
}

v1::CacheList Workspaces::ListCached() const {
  v1::CacheList list;
  for (std::string& hash : sources_.ListHashes()) list.add_blobs(std::move(hash));
  for (std::string& key : NamesIn(state_.workspaces())) {
    if (IsHex(key, 16)) list.add_workspaces(std::move(key));
  }
  return list;
}

Removed Workspaces::Purge(v1::CacheList& list, const std::set<std::string>& in_use) {
  Removed removed{list.blobs_size()};
  if (list.blobs_size() + list.workspaces_size() > 0) spares_.Drop(absl::ZeroDuration());
  for (const std::string& hash : list.blobs()) sources_.Remove(hash);
  v1::CacheList left;
  const std::lock_guard lock(mutex_);
  for (const std::string& key : list.workspaces()) {
    if (in_use.contains(key)) {
      left.add_workspaces(key);
    } else if (IsHex(key, 16)) {
      prepared_.erase(key);
      state_.Discard(state_.workspaces() / key);
      ++removed.workspaces;
    }
  }
  list = std::move(left);
  return removed;
}

}  // namespace benchlane::agent
