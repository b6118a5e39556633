#include "server/storage/backup.h"

#include "absl/cleanup/cleanup.h"
#include "db/outputs.h"
#include "lib/base/status.h"
#include "server/storage/verify.h"

namespace benchlane::server {
namespace {

// What a backup is made from: a copy of the database, and links to the files, so that no prune or
// finished task removes them.
struct Staged {
  // Why the database could not be copied.
  absl::Status database;
  std::vector<std::string> blobs;
  // Relative to the folder.
  std::vector<fs::path> others;
};

// False if there is no such file.
absl::StatusOr<bool> LinkInto(const fs::path& staging, const fs::path& root, const fs::path& name) {
  if (!PathExists(root / name)) return false;
  RETURN_IF_ERROR(MakeFolders((staging / name).parent_path()));
  std::error_code error;
  fs::create_hard_link(root / name, staging / name, error);
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), (root / name).native()));
  return true;
}

absl::StatusOr<Staged> Stage(DataFolder& data, const fs::path& staging) {
  const std::shared_lock keep_blobs(data.removal_mutex());
  RETURN_IF_ERROR(MakeFolders(staging));
  Staged staged{data.database().Snapshot(staging / DataFolder::kDatabaseName)};
  if (absl::IsResourceExhausted(staged.database)) return staged.database;
  // After the snapshot, so that both lists hold all that it refers to.
  ASSIGN_OR_RETURN(staged.blobs, data.blobs().ListHashes());
  for (const std::string& hash : staged.blobs) {
    const fs::path name = data.blobs().PathOf(hash).lexically_relative(data.root());
    RETURN_IF_ERROR(LinkInto(staging, data.root(), name).status());
  }
  std::vector<fs::path> others = {"server.key", "server.crt", "admin.access", "agent.access",
                                  DataFolder::kOwnerName};
  // A running task's log is not among them: its agent sends that again.
  const absl::StatusOr<std::vector<int64_t>> lost = data.database().Get(db::ListLostTasks);
  staged.database.Update(lost.status());
  for (const int64_t task_id : lost.value_or(std::vector<int64_t>())) {
    others.push_back(data.SpoolFile(task_id, 0).lexically_relative(data.root()));
  }
  for (const fs::path& name : others) {
    ASSIGN_OR_RETURN(const bool linked, LinkInto(staging, data.root(), name));
    if (linked) staged.others.push_back(name);
  }
  return staged;
}

}  // namespace

absl::Status Backup(DataFolder& data,
                    absl::FunctionRef<absl::Status(const v1::BackupPiece&)> send) {
  const fs::path staging = data.scratch() / RandomHex(12);
  const absl::Cleanup remove_staging = [&] { RemoveTree(staging).IgnoreError(); };
  ASSIGN_OR_RETURN(const Staged staged, Stage(data, staging));
  const auto send_file = [&](const fs::path& name) {
    v1::BackupPiece piece;
    piece.set_path(name);
    if (FileSize(staging / name) == 0) return send(piece);
    return ReadChunks(staging / name, [&](absl::string_view chunk) {
      piece.set_data(chunk.data(), chunk.size());
      return send(piece);
    });
  };
  const BlobStore blobs(staging / "blobs", staging);
  Inspector inspector(blobs);
  const auto go_on = [](absl::string_view) { return absl::OkStatus(); };
  for (const std::string& hash : staged.blobs) {
    ASSIGN_OR_RETURN(const bool sound, inspector.CheckBlob(hash, go_on));
    if (sound) RETURN_IF_ERROR(send_file(blobs.PathOf(hash).lexically_relative(staging)));
    if (!sound) data.blobs().Read(hash, go_on).IgnoreError();  // So that a submit can mend it.
  }
  for (const fs::path& name : staged.others) RETURN_IF_ERROR(send_file(name));
  if (staged.database.ok()) {
    ASSIGN_OR_RETURN(const auto copy, db::Connection::Open(staging / DataFolder::kDatabaseName,
                                                           db::Connection::Mode::kReadOnly));
    inspector.CheckDatabase(*copy);
    RETURN_IF_ERROR(send_file(DataFolder::kDatabaseName));
  } else {
    inspector.BlameDatabase(Annotate(staged.database, "it is not in the backup"));
  }
  v1::BackupPiece last;
  *last.mutable_inspection() = inspector.Conclude();
  if (last.inspection().faults().empty()) return absl::OkStatus();
  RETURN_IF_ERROR(send(last));
  return absl::DataLossError("the backup is not whole: " + last.inspection().faults(0).text());
}

}  // namespace benchlane::server
