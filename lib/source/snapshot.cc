#include "lib/source/snapshot.h"

#include <sys/stat.h>

#include "absl/container/flat_hash_set.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/source/git.h"
#include "lib/source/ignore.h"
#include "lib/source/manifest.h"

namespace benchlane::source {
namespace {

struct Walk {
  const fs::path& root;
  const std::function<bool(const fs::path&)>& leave_out;
  IgnoreRules rules;
  absl::flat_hash_set<std::string> git_ignored;
  Snapshot snapshot;
};

// `prefix` is "" for the root, else a relative path that ends in a slash.
absl::Status ReadIgnores(Walk& walk, const std::string& prefix) {
  const fs::path folder = prefix.empty() ? walk.root : (walk.root / prefix).parent_path();
  if (prefix.empty() || PathExists(folder / ".git")) {
    ASSIGN_OR_RETURN(const GitState git, ReadGitState(folder, /*list_ignored=*/true));
    for (const std::string& path : git.ignored) walk.git_ignored.insert(prefix + path);
    if (prefix.empty()) {
      walk.snapshot.source.set_commit(git.commit);
      walk.snapshot.source.set_dirty(git.dirty);
    }
  }
  if (PathExists(folder / ".benchlaneignore")) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(folder / ".benchlaneignore", 1 << 20));
    walk.rules.Add(prefix, text);
  }
  return absl::OkStatus();
}

absl::Status ListEntries(Walk& walk, const std::string& prefix) {
  RETURN_IF_ERROR(ReadIgnores(walk, prefix));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(walk.root / prefix));
  v1::Manifest& manifest = walk.snapshot.manifest;
  for (const std::string& name : names) {
    const std::string path = prefix + name;
    if (name == ".git" || walk.git_ignored.contains(path)) continue;
    const fs::path full = walk.root / path;
    struct stat info = {};
    if (lstat(full.c_str(), &info) != 0) return ErrnoError(full.native());
    const bool travels = S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISLNK(info.st_mode);
    if (!travels || walk.rules.Ignores(path, S_ISDIR(info.st_mode)) || walk.leave_out(full))
      continue;

    v1::Manifest::Entry& entry = *manifest.add_entries();
    entry.set_path(path);
    if (manifest.entries_size() > kMaxSourceEntries) return CheckSourceSize(manifest);
    if (S_ISDIR(info.st_mode)) {
      entry.set_folder(true);
      const int before = manifest.entries_size();
      RETURN_IF_ERROR(ListEntries(walk, path + "/"));
      // A folder that ignores all of itself, as a download does, leaves no trace.
      if (manifest.entries_size() == before && PathExists(full / ".benchlaneignore"))
        manifest.mutable_entries()->RemoveLast();
    } else if (S_ISLNK(info.st_mode)) {
      std::error_code error;
      entry.set_link_target(fs::read_symlink(full, error));
      RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), full.native()));
    } else {
      entry.set_hash("");
      entry.set_size(info.st_size);
      entry.set_executable((info.st_mode & S_IXUSR) != 0);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Snapshot> TakeSnapshot(const fs::path& root,
                                      const std::function<bool(const fs::path&)>& leave_out) {
  Walk walk{root, leave_out};
  RETURN_IF_ERROR(ListEntries(walk, ""));
  Snapshot& snapshot = walk.snapshot;
  RETURN_IF_ERROR(CheckSourceSize(snapshot.manifest));
  for (v1::Manifest::Entry& entry : *snapshot.manifest.mutable_entries()) {
    if (!entry.has_hash()) continue;
    Sha256 hash;
    int64_t size = 0;
    RETURN_IF_ERROR(ReadChunks(root / entry.path(), [&](absl::string_view chunk) {
      hash.Add(chunk);
      size += chunk.size();
      return absl::OkStatus();
    }));
    entry.set_hash(hash.Finish());
    entry.set_size(size);
  }
  snapshot.manifest_bytes = snapshot.manifest.SerializeAsString();
  snapshot.source.set_manifest(Sha256Hex(snapshot.manifest_bytes));
  return std::move(snapshot);
}

}  // namespace benchlane::source
