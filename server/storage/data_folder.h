#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>

#include "db/database.h"
#include "server/storage/blob_store.h"

namespace benchlane::server {

// The folder of `--data`, held by one server at a time:
//   benchlane.db   everything but large files
//   blobs/         sources, and the outputs of tasks that ended
//   blobs/owner    the id of the database that they belong to
//   environments/  see Vault
//   spool/TASK/N   uploads in progress, as plain bytes; 0 is the log
//   git/           mirrors, in which refs are resolved; only a cache
//   scratch/       drafts, emptied at each start
class DataFolder {
 public:
  static constexpr char kDatabaseName[] = "benchlane.db";
  static constexpr char kOwnerName[] = "blobs/owner";

  // Refuses, and changes nothing, where there are stored files without their database.
  static absl::StatusOr<std::unique_ptr<DataFolder>> Open(const fs::path& root);
  DataFolder(fs::path root, Fd lock, std::unique_ptr<db::Database> database);

  const fs::path& root() const { return root_; }
  db::Database& database() { return *database_; }
  const BlobStore& blobs() const { return blobs_; }
  fs::path scratch() const { return root_ / "scratch"; }
  fs::path git_mirrors() const { return root_ / "git"; }
  fs::path spool() const { return root_ / "spool"; }
  fs::path SpoolFolder(int64_t task_id) const;
  fs::path SpoolFile(int64_t task_id, int output) const;

  // Stores uploads that no job names yet, and has the database know of them. The caller has a hold
  // on the blobs' claims.
  absl::Status StoreUploads(const BlobStore::Drafts& drafts, int64_t now);
  absl::Status NoteUploads(const std::vector<std::string>& hashes, int64_t now);

  // db::CountPurges, from memory. The one who changes it calls RecountPurges.
  int64_t purges() const { return purges_; }
  absl::Status RecountPurges();

  // Refuses uploads just before the disk is full, so that the database can still record a cancel
  // or a prune.
  absl::Status CheckRoom() const;

  // Held alone by a prune or a deletion, and shared by those who must see all files at one moment.
  std::shared_mutex& removal_mutex() { return removal_mutex_; }

 private:
  const fs::path root_;
  const Fd lock_;
  const std::unique_ptr<db::Database> database_;
  const BlobStore blobs_;
  std::shared_mutex removal_mutex_;
  std::atomic<int64_t> purges_ = 0;
};

}  // namespace benchlane::server
