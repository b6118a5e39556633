// ExportRef, the part of git_trees.h that reads the user's own repository.

#include <cstdlib>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/source/git.h"
#include "lib/source/git_lfs.h"
#include "lib/source/git_trees.h"
#include "lib/source/snapshot.h"

namespace benchlane::source {
namespace {

constexpr absl::Duration kExportTimeout = absl::Minutes(10);

// Git on an index of its own, whatever the user has set up for theirs.
GitRunner GitWithIndex(const fs::path& folder, const fs::path& index) {
  GitRunner git(folder, kExportTimeout);
  git.SetVariable("GIT_INDEX_FILE", index);
  for (const char* setting :
       {"core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=false",
        "core.hooksPath=/dev/null", "core.symlinks=true", "submodule.recurse=false"}) {
    git.SetConfig(setting);
  }
  return git;
}

absl::Status MoveChildren(const fs::path& from, const fs::path& to) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(from));
  for (const std::string& name : names) {
    std::error_code error;
    fs::rename(from / name, to / name, error);
    RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), (to / name).native()));
  }
  return absl::OkStatus();
}

// The path of each entry of `ls-files --stage` that is a plain file.
std::vector<std::string> FilesAmong(absl::string_view entries) {
  std::vector<std::string> files;
  for (const absl::string_view entry : absl::StrSplit(entries, '\0')) {
    if (absl::StartsWith(entry, "100")) files.emplace_back(entry.substr(entry.find('\t') + 1));
  }
  return files;
}

// Writes again, through the filter of Git LFS, those pointers in `written` that `folder` has whole.
absl::Status FillPointers(GitRunner git, const fs::path& folder, const std::string& prefix,
                          const fs::path& written, absl::string_view entries) {
  ASSIGN_OR_RETURN(const std::vector<std::string> files,
                   PointersToFill(folder, written, FilesAmong(entries)));
  git.SetVariable("GIT_LFS_SKIP_SMUDGE", "0");
  constexpr size_t kAtOnce = 200;
  for (size_t first = 0; first < files.size(); first += kAtOnce) {
    std::vector<std::string> words = {"checkout-index", "--force", "--prefix=" + prefix, "--"};
    for (size_t i = first; i < std::min(files.size(), first + kAtOnce); ++i)
      words.push_back(files[i]);
    RETURN_IF_ERROR(git.Run(words, "cannot get the other commit's files of Git LFS").status());
  }
  for (const std::string& file : files) {
    if (!IsLfsPointer(written / file) || !PathExists(folder / file)) continue;
    return Invalid(Quoted(file), " is whole in your folder, and git gives only a pointer of Git ",
                   "LFS for the other commit; run git lfs install --force");
  }
  return absl::OkStatus();
}

// Writes what `commit` holds of `folder`, which is in the work tree `top`, and returns the entries
// as `ls-files --stage` lists them. The whole commit is read, so that attributes from above apply.
absl::StatusOr<std::string> ExportFiles(const fs::path& top, const fs::path& folder,
                                        const std::string& commit, const fs::path& to) {
  std::string scratch = to / ".benchlane-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return ErrnoError(to.native());
  const absl::Cleanup remove_scratch = [&] { RemoveTree(scratch).IgnoreError(); };
  GitRunner git = GitWithIndex(folder, scratch + "/index");
  git.SetVariable("GIT_LFS_SKIP_SMUDGE", "1");
  const std::string failure = absl::StrCat("cannot export ", commit, " from ", folder.native());
  const std::string files = scratch + "/files/";
  RETURN_IF_ERROR(MakeFolders(files));
  RETURN_IF_ERROR(git.Run({"read-tree", commit}, failure).status());
  RETURN_IF_ERROR(git.Run({"checkout-index", "--all", "--prefix=" + files}, failure).status());
  const fs::path written = files / folder.lexically_relative(top);
  if (!PathExists(written)) {
    return Invalid(folder.native(), " did not exist at the commit ", commit, "; pick a later ref, ",
                   "or ship a folder above it and keep this one with --keep");
  }
  ASSIGN_OR_RETURN(std::string entries, git.Run({"ls-files", "--stage", "-z"}, failure));
  RETURN_IF_ERROR(FillPointers(git, folder, files, written, entries));
  RETURN_IF_ERROR(MoveChildren(written, to));
  return entries;
}

absl::Status ExportWithSubmodules(const fs::path& top, const fs::path& folder,
                                  const std::string& commit, const fs::path& to) {
  ASSIGN_OR_RETURN(const std::string entries, ExportFiles(top, folder, commit, to));
  for (absl::string_view entry : absl::StrSplit(entries, '\0')) {
    // "MODE HASH STAGE\tPATH", and this mode is a submodule's.
    if (!absl::ConsumePrefix(&entry, "160000 ")) continue;
    const std::string recorded(entry.substr(0, entry.find(' ')));
    const std::string path(entry.substr(entry.find('\t') + 1));
    const fs::path checkout = folder / path;
    // One that was never checked out is an empty folder on the other side too.
    if (std::error_code error; fs::is_directory(checkout, error) && fs::is_empty(checkout, error))
      continue;
    if (!PathExists(checkout / ".git")) {
      return Invalid("the submodule ", checkout.native(), " is not checked out, and the commit ",
                     commit, " needs it; run git submodule update --init --recursive");
    }
    RETURN_IF_ERROR(GitRunner(checkout, kExportTimeout)
                        .Run({"cat-file", "-e", recorded + "^{commit}"},
                             absl::StrCat("the submodule ", checkout.native(), " lacks the commit ",
                                          recorded, "; run git fetch in it"))
                        .status());
    RETURN_IF_ERROR(MakeParentsInside(to, path + "/.git"));
    RETURN_IF_ERROR(ExportWithSubmodules(checkout, checkout, recorded, to / path));
  }
  return absl::OkStatus();
}

// Each of `keep` as a plain path; a folder sorts before what is in it.
absl::StatusOr<std::set<std::string>> PlainKeeps(const fs::path& folder,
                                                 const std::vector<std::string>& keep) {
  std::set<std::string> paths;
  for (const std::string& given : keep) {
    const std::string path(absl::StripSuffix(fs::path(given).lexically_normal().native(), "/"));
    if (!IsPlainPath(path)) {
      return Invalid("cannot keep ", Quoted(given), ": it is not inside ", folder.native(),
                     "; give a path relative to that folder");
    }
    if (!PathExists(folder / path)) {
      return Invalid("cannot keep ", Quoted(given), ": ", folder.native(), " has no such file");
    }
    paths.insert(path);
  }
  return paths;
}

// What a snapshot of `folder` holds of `paths`, so that both sides get the same files.
absl::StatusOr<v1::Manifest> ListKept(const fs::path& folder, const std::set<std::string>& paths) {
  const auto is_unrelated = [&](const fs::path& full) {
    const std::string met = full.lexically_relative(folder).native() + "/";
    return absl::c_none_of(paths, [&](const std::string& path) {
      return absl::StartsWith(met, path + "/") || absl::StartsWith(path, met);
    });
  };
  ASSIGN_OR_RETURN(Snapshot snapshot, TakeSnapshot(folder, {is_unrelated}));
  for (const std::string& path : paths) {
    const auto is_it = [&](const v1::Manifest::Entry& entry) { return entry.path() == path; };
    if (absl::c_any_of(snapshot.manifest.entries(), is_it)) continue;
    return Invalid(
        "cannot keep ", Quoted(path),
        ": it is ignored, holds a credential or lies behind a link, so the working tree ",
        "does not ship it");
  }
  return std::move(snapshot.manifest);
}

absl::Status CopyKept(const fs::path& folder, const std::set<std::string>& paths,
                      const fs::path& to) {
  ASSIGN_OR_RETURN(const v1::Manifest kept, ListKept(folder, paths));
  for (const std::string& path : paths) {
    if (const absl::Status made = MakeParentsInside(to, path); !made.ok()) {
      return Invalid("cannot keep ", Quoted(path), " at that ref: ", made.message(),
                     "; keep the folder that holds it");
    }
    RETURN_IF_ERROR(RemoveTree(to / path));
  }
  for (const v1::Manifest::Entry& entry : kept.entries()) {
    std::error_code error;
    if (entry.folder()) {
      fs::create_directory(to / entry.path(), error);
    } else {
      fs::copy(folder / entry.path(), to / entry.path(), fs::copy_options::copy_symlinks, error);
    }
    if (error && !PathExists(folder / entry.path())) continue;  // It has vanished since.
    RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), (to / entry.path()).native()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ExportRef(const fs::path& folder, const std::string& ref,
                                      const std::vector<std::string>& keep, const fs::path& to) {
  std::error_code error;
  const fs::path from = fs::canonical(folder, error);
  if (error) return Invalid(folder.native(), ": ", error.message());
  const fs::path target = fs::canonical(to, error);
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), to.native()));
  const std::optional<fs::path> top = FindWorkTree(from);
  if (!top)
    return Invalid(from.native(), " is not in a git repository, so it has no ", Quoted(ref));

  ASSIGN_OR_RETURN(const std::set<std::string> kept, PlainKeeps(from, keep));
  ASSIGN_OR_RETURN(std::string commit,
                   GitRunner(from, kExportTimeout).CommitOf(ref, top->native()));
  RETURN_IF_ERROR(ExportWithSubmodules(*top, from, commit, target));
  if (!kept.empty()) RETURN_IF_ERROR(CopyKept(from, kept, target));
  return commit;
}

}  // namespace benchlane::source
