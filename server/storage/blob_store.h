#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/storage/blob_file.h"
#include "server/storage/claims.h"

namespace benchlane::server {

// Sources, logs and artifacts: one file each, named by the SHA-256 of its plain bytes. A file is
// whole when it gets its name, but the store does not count on its staying so. Safe for many
// threads.
class BlobStore {
 public:
  using Drafts = std::vector<std::unique_ptr<BlobDraft>>;

  // `scratch` is a folder on the same file system.
  BlobStore(fs::path root, fs::path scratch)
      : root_(std::move(root)), scratch_(std::move(scratch)) {}

  // A hash that is not one names nothing, here and below.
  fs::path PathOf(const std::string& hash) const;
  // Whether it has a file, in whatever state.
  bool Has(const std::string& hash) const;
  // Whether its file matches its hash. That is read unless it has been, with this size and time.
  bool IsSound(const std::string& hash) const;
  // IsSound, with no look at the disk for a blob that was sound when last seen.
  bool WasSound(const std::string& hash) const;

  // For reading part of it, which only the frames' checksums guard.
  absl::StatusOr<BlobReader> Open(const std::string& hash) const;
  // Gives `sink` all of it. NOT_FOUND or, perhaps after all its bytes, DATA_LOSS.
  absl::Status Read(const std::string& hash, const ByteSink& sink) const;
  absl::StatusOr<std::string> ReadWhole(const std::string& hash, int64_t limit) const;

  absl::StatusOr<std::unique_ptr<BlobDraft>> Begin() const;
  // The hashes of those of these closed drafts that it has no file for.
  std::vector<std::string> NewAmong(const Drafts& drafts) const;
  // Takes closed drafts, in the place of any files that it has for them, and returns when they
  // would survive a power cut.
  absl::Status Commit(const Drafts& drafts) const;

  absl::StatusOr<std::vector<std::string>> ListHashes() const;
  // For a sweep. False if the blob was spared.
  absl::StatusOr<bool> Remove(const std::string& hash) const;
  // IsSound, WasSound, NewAmong and Commit claim the blobs that they are given.
  BlobClaims& claims() const { return claims_; }

 private:
  // Changes with the file's inode, size or time. 0 if there is none.
  uint64_t StampOf(const std::string& hash) const;
  // The stamp that it was last sound with, or 0.
  uint64_t Recall(const std::string& hash) const;
  void Remember(const std::string& hash, uint64_t stamp) const;

  const fs::path root_;
  const fs::path scratch_;
  mutable BlobClaims claims_;
  mutable std::mutex sound_mutex_;
  // Stamps, by a digest of the hash.
  mutable absl::flat_hash_map<uint64_t, uint64_t> sound_;
};

}  // namespace benchlane::server
