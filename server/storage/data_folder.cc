#include "server/storage/data_folder.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/base/status.h"
#include "lib/log/log.h"

namespace benchlane::server {

absl::StatusOr<std::unique_ptr<DataFolder>> DataFolder::Open(const fs::path& root) {
  RETURN_IF_ERROR(MakeFolders(root, 0700));
  absl::StatusOr<Fd> lock = LockFile(root / "lock");
  RETURN_IF_ERROR(Annotate(lock.status(), "the data folder " + root.native()));
  if (struct statfs info = {}; statfs(root.c_str(), &info) == 0 && info.f_type == NFS_SUPER_MAGIC) {
    LogWarning(root.native(), " is on NFS, where SQLite is not safe; use a local disk");
  }
  ASSIGN_OR_RETURN(auto database, db::Database::Open(root / kDatabaseName));
  auto folder = std::make_unique<DataFolder>(root, *std::move(lock), std::move(database));
  RETURN_IF_ERROR(RemoveTree(folder->scratch()));
  for (const fs::path& path :
       {root / "blobs", folder->spool(), folder->scratch(), folder->git_mirrors()}) {
    RETURN_IF_ERROR(MakeFolders(path, 0700));
  }
  return folder;
}

DataFolder::DataFolder(fs::path root, Fd lock, std::unique_ptr<db::Database> database)
    : root_(std::move(root)),
      lock_(std::move(lock)),
      database_(std::move(database)),
      blobs_(root_ / "blobs", scratch()) {}

fs::path DataFolder::SpoolFolder(int64_t task_id) const { return spool() / absl::StrCat(task_id); }

fs::path DataFolder::SpoolFile(int64_t task_id, int output) const {
  return SpoolFolder(task_id) / absl::StrCat(output);
}

absl::Status DataFolder::CheckRoom() const {
  if (!IsNearlyFull(root_)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the server's disk is full; free some room there, or use `benchlane prune`");
}

}  // namespace benchlane::server
