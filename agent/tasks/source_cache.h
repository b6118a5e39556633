#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "agent/tasks/state_folder.h"

namespace benchlane::agent {

// Asks the server for blobs, and gives each piece to the sink in order.
using FetchBlobs =
    std::function<absl::Status(const std::vector<std::string>& hashes,
                               const std::function<absl::Status(const v1::BlobPiece&)>& sink)>;

// Gets a file that has no reflink, and its copy, which is still empty. True if it has made that
// whole.
using FillCopy = std::function<bool(const fs::path& from, const fs::path& to)>;

// The files of recent sources, so that only new content travels.
class SourceCache {
 public:
  explicit SourceCache(StateFolder& state);

  // Makes sure that the manifest and all its files are here, and match their hashes.
  absl::StatusOr<v1::Manifest> Fetch(const std::string& manifest_hash, const FetchBlobs& fetch);

  // Writes a fetched source into a new folder.
  absl::Status WriteTree(const v1::Manifest& manifest, const fs::path& folder,
                         const FillCopy& fill) const;

  std::vector<std::string> ListHashes() const;
  // Not while a source is in use.
  void Remove(const std::string& hash);

  // Empties it if it has outgrown its share, or if `short_of_room`. Not while a source is in use.
  // Returns how many files that removed.
  int64_t Trim(bool short_of_room);

 private:
  // The most that each blob may hold, by its hash.
  using Sizes = std::map<std::string, int64_t>;
  // Downloads those that are missing or damaged.
  absl::Status Ensure(const Sizes& sizes, const FetchBlobs& fetch);
  absl::Status Download(const std::vector<std::string>& hashes, const Sizes& sizes,
                        const FetchBlobs& fetch);

  StateFolder& state_;
  std::mutex download_mutex_;  // Lanes that start together would all fetch the same files.
  std::atomic<int64_t> bytes_ = 0;
};

// Copies a prepared tree with its modes and times, so that a build system finds nothing to redo.
absl::Status CopyTree(const fs::path& from, const fs::path& to, const FillCopy& fill = nullptr);

}  // namespace benchlane::agent
