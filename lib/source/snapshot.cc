#include "lib/source/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/source/git.h"
#include "lib/source/ignore.h"
#include "lib/source/manifest.h"

namespace benchlane::source {
namespace {

// A file that changed more lately than this could change again within one tick of its file
// system's clock, which on FAT is 2 s, and keep its times.
constexpr absl::Duration kSettling = absl::Seconds(2);

struct Walk {
  const fs::path& root;
  const std::function<bool(const std::string&)>& leave_out;
  const absl::Time settled_by;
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

void AddStamp(Walk& walk, const struct stat& info) {
#ifdef __APPLE__
  const timespec times[] = {info.st_mtimespec, info.st_ctimespec};
#else
  const timespec times[] = {info.st_mtim, info.st_ctim};
#endif
  const absl::Time modified = absl::TimeFromTimespec(times[0]);
  const absl::Time changed = absl::TimeFromTimespec(times[1]);
  const bool settled = std::max(modified, changed) < walk.settled_by;
  disk::SnapshotMemo& memo = walk.snapshot.memo;
  memo.add_inodes(settled ? info.st_ino : 0);
  memo.add_modified_ns(settled ? absl::ToUnixNanos(modified) : 0);
  memo.add_changed_ns(settled ? absl::ToUnixNanos(changed) : 0);
}

absl::Status ListEntries(Walk& walk, const std::string& prefix) {
  RETURN_IF_ERROR(ReadIgnores(walk, prefix));
  const std::string folder = walk.root / prefix;  // It ends in a slash.
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder));
  ASSIGN_OR_RETURN(const Fd opened, OpenFile(folder, O_RDONLY | O_DIRECTORY));
  v1::Manifest& manifest = walk.snapshot.manifest;
  for (const std::string& name : names) {
    const std::string path = prefix + name;
    if (name == ".git" || walk.git_ignored.contains(path)) continue;
    const std::string full = folder + name;
    struct stat info = {};
    if (fstatat(opened.get(), name.c_str(), &info, AT_SYMLINK_NOFOLLOW) != 0) {
      return ErrnoError(full);
    }
    const bool travels = S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISLNK(info.st_mode);
    if (!travels || walk.rules.Ignores(path, S_ISDIR(info.st_mode)) || walk.leave_out(full))
      continue;

    v1::Manifest::Entry& entry = *manifest.add_entries();
    entry.set_path(path);
    AddStamp(walk, info);
    if (manifest.entries_size() > kMaxSourceEntries) return CheckSourceSize(manifest);
    if (S_ISDIR(info.st_mode)) {
      entry.set_folder(true);
      const int before = manifest.entries_size();
      RETURN_IF_ERROR(ListEntries(walk, path + "/"));
      // A folder that ignores all of itself, as a download does, leaves no trace.
      if (manifest.entries_size() == before && PathExists(full + "/.benchlaneignore")) {
        manifest.mutable_entries()->RemoveLast();
        walk.snapshot.memo.mutable_inodes()->RemoveLast();
        walk.snapshot.memo.mutable_modified_ns()->RemoveLast();
        walk.snapshot.memo.mutable_changed_ns()->RemoveLast();
      }
    } else if (S_ISLNK(info.st_mode)) {
      std::error_code error;
      entry.set_link_target(fs::read_symlink(full, error));
      RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), full));
    } else {
      entry.set_hash("");
      entry.set_size(info.st_size);
      entry.set_executable((info.st_mode & S_IXUSR) != 0);
    }
  }
  return absl::OkStatus();
}

// Gives each file that has not changed since `earlier` its hash.
void RecallHashes(const disk::SnapshotMemo& earlier, Snapshot& snapshot) {
  google::protobuf::Arena arena;
  v1::Manifest& before = *google::protobuf::Arena::CreateMessage<v1::Manifest>(&arena);
  if (!before.ParseFromString(earlier.manifest())) return;
  const int count = std::min({before.entries_size(), earlier.inodes_size(),
                              earlier.modified_ns_size(), earlier.changed_ns_size()});
  absl::flat_hash_map<absl::string_view, int> position(count);
  for (int i = 0; i < count; ++i) position[before.entries(i).path()] = i;
  const auto stamp = [](const disk::SnapshotMemo& memo, int i) {
    return std::tuple(memo.inodes(i), memo.modified_ns(i), memo.changed_ns(i));
  };
  for (int i = 0; i < snapshot.manifest.entries_size(); ++i) {
    v1::Manifest::Entry& entry = *snapshot.manifest.mutable_entries(i);
    const auto found = position.find(entry.path());
    if (!entry.has_hash() || found == position.end() || snapshot.memo.changed_ns(i) == 0) continue;
    const v1::Manifest::Entry& old = before.entries(found->second);
    if (stamp(earlier, found->second) == stamp(snapshot.memo, i) && old.size() == entry.size() &&
        IsSha256(old.hash())) {
      entry.set_hash(old.hash());
    }
  }
}

}  // namespace

absl::StatusOr<Snapshot> TakeSnapshot(const fs::path& root,
                                      const std::function<bool(const std::string&)>& leave_out,
                                      const disk::SnapshotMemo& earlier) {
  Walk walk{root, leave_out, absl::Now() - kSettling};
  RETURN_IF_ERROR(ListEntries(walk, ""));
  Snapshot& snapshot = walk.snapshot;
  RETURN_IF_ERROR(CheckSourceSize(snapshot.manifest));
  RecallHashes(earlier, snapshot);
  for (v1::Manifest::Entry& entry : *snapshot.manifest.mutable_entries()) {
    if (!entry.has_hash() || !entry.hash().empty()) continue;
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
