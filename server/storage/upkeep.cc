#include "server/storage/upkeep.h"

#include <fcntl.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "db/outputs.h"
#include "lib/base/status.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

// The files in a folder that may be gone by now.
std::vector<fs::path> FilesIn(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string& name : NamesIn(folder)) {
    files.push_back(folder / name);
  }
  return files;
}

absl::StatusOr<std::vector<fs::path>> UnusedBlobs(DataFolder& data, int64_t finished_by) {
  ASSIGN_OR_RETURN(db::References kept, data.database().Get([&](db::Connection& db) {
    return db::ListReferences(db, finished_by);
  }));
  for (const std::string& hash : kept.manifests) {
    ASSIGN_OR_RETURN(const v1::Manifest manifest, ReadManifest(data.blobs(), hash));
    kept.outputs.insert(hash);
    for (const v1::Manifest::Entry& entry : manifest.entries()) kept.outputs.insert(entry.hash());
  }
  return data.blobs().ListFiles(kept.outputs);
}

absl::StatusOr<std::vector<fs::path>> UnusedSpools(DataFolder& data, int64_t finished_by) {
  const std::vector<fs::path> folders = FilesIn(data.spool());
  return data.database().Get([&](db::Connection& db) {
    std::vector<fs::path> unused;
    for (const fs::path& folder : folders) {
      int64_t task_id = 0;
      if (absl::SimpleAtoi(folder.filename().native(), &task_id) &&
          !db::NeedsSpool(db, task_id, finished_by)) {
        unused.push_back(folder);
      }
    }
    return unused;
  });
}

// Links every file that a backup needs into `staging`, where no prune or finished task removes it.
absl::StatusOr<std::vector<fs::path>> StageBackup(DataFolder& data, const fs::path& staging) {
  const std::shared_lock keep_blobs(data.blob_mutex());
  RETURN_IF_ERROR(MakeFolders(staging));
  RETURN_IF_ERROR(data.database().Snapshot(staging / DataFolder::kDatabaseName));
  // After the snapshot, so that both lists hold all that it refers to.
  ASSIGN_OR_RETURN(const std::vector<int64_t> lost, data.database().Get(db::ListLostTasks));
  ASSIGN_OR_RETURN(std::vector<fs::path> files, data.blobs().ListFiles({}));
  // A running task's log is not among them: its agent sends that again.
  for (const int64_t task_id : lost) files.push_back(data.SpoolFile(task_id, 0));
  for (const char* name : {"server.key", "server.crt", "admin.access", "agent.access"}) {
    files.push_back(data.root() / name);
  }
  std::vector<fs::path> staged;
  for (const fs::path& file : files) {
    if (!PathExists(file)) continue;
    const fs::path& name = staged.emplace_back(file.lexically_relative(data.root()));
    RETURN_IF_ERROR(MakeFolders((staging / name).parent_path()));
    std::error_code error;
    fs::create_hard_link(file, staging / name, error);
    RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), file.native()));
  }
  staged.emplace_back(DataFolder::kDatabaseName);
  return staged;
}

}  // namespace

absl::StatusOr<v1::PruneResponse> Prune(DataFolder& data, int64_t finished_by, bool dry_run) {
  const std::unique_lock only_user(data.blob_mutex());
  v1::PruneResponse response;
  RETURN_IF_ERROR(data.database().Write([&](db::Connection& db) {
    const db::Prunable prunable = db::CountPrunable(db, finished_by);
    response.set_jobs(prunable.jobs);
    response.set_bytes(prunable.bytes);
    if (!dry_run) db::PruneJobs(db, finished_by);
    return absl::OkStatus();
  }));
  // Once the jobs are marked, the marks alone say what is unused: more may have finished since.
  const int64_t unmarked_by = dry_run ? finished_by : 0;
  ASSIGN_OR_RETURN(const std::vector<fs::path> blobs, UnusedBlobs(data, unmarked_by));
  ASSIGN_OR_RETURN(const std::vector<fs::path> spools, UnusedSpools(data, unmarked_by));
  std::vector<fs::path> unused = blobs;
  for (const fs::path& folder : spools) {
    for (const fs::path& file : FilesIn(folder)) unused.push_back(file);
  }
  for (const fs::path& file : unused) response.set_bytes(response.bytes() + FileSize(file));
  if (dry_run) return response;
  RETURN_IF_ERROR(data.blobs().Remove(blobs));
  for (const fs::path& folder : spools) RETURN_IF_ERROR(RemoveTree(folder));
  return response;
}

absl::Status Backup(DataFolder& data,
                    absl::FunctionRef<absl::Status(const v1::BackupPiece&)> send) {
  const fs::path staging = data.scratch() / RandomHex(12);
  const absl::Cleanup remove_staging = [&] { RemoveTree(staging).IgnoreError(); };
  ASSIGN_OR_RETURN(const std::vector<fs::path> names, StageBackup(data, staging));
  for (const fs::path& name : names) {
    v1::BackupPiece piece;
    piece.set_path(name);
    if (FileSize(staging / name) == 0) RETURN_IF_ERROR(send(piece));
    RETURN_IF_ERROR(ReadChunks(staging / name, [&](absl::string_view chunk) {
      piece.set_data(chunk.data(), chunk.size());
      return send(piece);
    }));
  }
  return absl::OkStatus();
}

}  // namespace benchlane::server
