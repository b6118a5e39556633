#include "server/storage/data_folder.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "db/file_uses.h"
#include "db/imports.h"
#include "lib/base/status.h"
#include "lib/log/log.h"

namespace benchlane::server {
namespace {

bool HasStoredFiles(const fs::path& root) {
  return !NamesIn(root / "spool").empty() ||
         std::ranges::any_of(NamesIn(root / "blobs"), [&](const std::string& name) {
           return !NamesIn(root / "blobs" / name).empty();
         });
}

// Before the database is opened, since that would make one or migrate it.
absl::Status CheckFilesHaveTheirDatabase(const fs::path& root) {
  const fs::path path = root / DataFolder::kDatabaseName;
  ASSIGN_OR_RETURN(const std::string id, db::Database::IdAt(path));
  const std::string advice =
      ". Nothing was changed. Put that database back, with its -wal file if it has one, or restore "
      "a backup; to start afresh, give --data (for a private server, BENCHLANE_HOME) a new folder";
  // SQLite would throw that file away, and it may have the last commits of the one that was moved.
  const bool has_log = FileSize(path) == 0 && FileSize(path.native() + "-wal") > 0;
  if (id.empty() && (has_log || HasStoredFiles(root))) {
    return Precondition(root.native(), " holds stored jobs' files, but their database, ",
                        DataFolder::kDatabaseName, ", is missing or empty", advice);
  }
  const std::string owner = ReadFile(root / DataFolder::kOwnerName).value_or("");
  if (IsHex(owner, 16) && owner != id && HasStoredFiles(root)) {
    return Precondition("the logs, artifacts and sources in ", root.native(),
                        " belong to another database (", owner, ") than ", path.native(), " (", id,
                        ")", advice);
  }
  return absl::OkStatus();
}

// An older copy of the database does not know the newest tasks, and must not give a new task the
// spool of one of them.
absl::Status ReserveSpools(DataFolder& data) {
  int64_t last = 0;
  for (const std::string& name : NamesIn(data.spool())) {
    if (int64_t id = 0; absl::SimpleAtoi(name, &id) && id < INT64_MAX / 2)
      last = std::max(last, id);
  }
  return data.database().Write([&](db::Connection& db) {
    db::ReserveTaskIds(db, last);
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<DataFolder>> DataFolder::Open(const fs::path& root) {
  RETURN_IF_ERROR(MakeFolders(root, 0700));
  absl::StatusOr<Fd> lock = LockFile(root / "lock");
  RETURN_IF_ERROR(Annotate(lock.status(), "the data folder " + root.native()));
  if (struct statfs info = {}; statfs(root.c_str(), &info) == 0 && info.f_type == NFS_SUPER_MAGIC) {
    LogWarning(root.native(), " is on NFS, where SQLite is not safe; use a local disk");
  }
  RETURN_IF_ERROR(CheckFilesHaveTheirDatabase(root));
  ASSIGN_OR_RETURN(auto database, db::Database::Open(root / kDatabaseName));
  auto folder = std::make_unique<DataFolder>(root, *std::move(lock), std::move(database));
  RETURN_IF_ERROR(RemoveTree(folder->scratch()));
  for (const fs::path& path :
       {root / "blobs", folder->spool(), folder->scratch(), folder->git_mirrors()}) {
    RETURN_IF_ERROR(MakeFolders(path, 0700));
  }
  if (const std::string& id = folder->database().id();
      ReadFile(root / DataFolder::kOwnerName).value_or("") != id) {
    RETURN_IF_ERROR(ReplaceFile(root / DataFolder::kOwnerName, id, Durability::kSynced));
  }
  RETURN_IF_ERROR(ReserveSpools(*folder));
  // On a full disk the server must still start. The next import tries again.
  folder->database()
      .Write([](db::Connection& db) {
        db::DropUnfinishedImports(db);
        return absl::OkStatus();
      })
      .IgnoreError();
  RETURN_IF_ERROR(folder->RecountPurges());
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

absl::Status DataFolder::StoreUploads(const BlobStore::Drafts& drafts, int64_t now) {
  RETURN_IF_ERROR(NoteUploads(blobs_.NewAmong(drafts), now));
  return blobs_.Commit(drafts);
}

absl::Status DataFolder::NoteUploads(const std::vector<std::string>& hashes, int64_t now) {
  if (hashes.empty()) return absl::OkStatus();
  return database_->Write([&](db::Connection& db) {
    for (const std::string& hash : hashes) db::AddLooseFile(db, {db::LooseFile::kBlob, hash, now});
    return absl::OkStatus();
  });
}

absl::Status DataFolder::RecountPurges() {
  ASSIGN_OR_RETURN(purges_, database_->Get(db::CountPurges));
  return absl::OkStatus();
}

absl::Status DataFolder::CheckRoom() const {
  if (!IsNearlyFull(root_)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the server's disk is full; free some room there, or use `benchlane prune`");
}

}  // namespace benchlane::server
