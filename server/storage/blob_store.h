#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "lib/base/file.h"
#include "lib/base/hash.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace benchlane::server {

// A blob being written. Its file is removed with it, unless the store has taken it.
class BlobDraft {
 public:
  BlobDraft(fs::path path, Fd file);
  BlobDraft(const BlobDraft&) = delete;
  ~BlobDraft();

  absl::Status Add(absl::string_view bytes);
  // Ends it. DATA_LOSS unless its bytes have this hash.
  absl::Status Close(const std::string& hash);
  int64_t size() const { return size_; }

 private:
  friend class BlobStore;
  absl::Status AddFrame(absl::string_view bytes);

  const fs::path path_;
  Fd file_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd_;
  // Less than a frame.
  std::string pending_;
  Sha256 hasher_;
  std::string hash_;
  int64_t size_ = 0;
  int64_t frames_ = 0;
};

class BlobReader {
 public:
  explicit BlobReader(Fd file);
  // The next piece, of at most kChunkBytes. Empty at the end.
  absl::StatusOr<std::string> Read();
  // Before the first Read: passes over at most that many bytes without reading them, and says how
  // many. That is all but less than a frame.
  absl::StatusOr<int64_t> Skip(int64_t bytes);

 private:
  // The size of the frame after the mark at `file_offset_`, or 0 if there is no mark.
  absl::StatusOr<int64_t> ReadMark() const;

  Fd file_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::string input_;
  size_t input_used_ = 0;
  int64_t file_offset_ = 0;
  bool in_frame_ = false;
  bool last_frame_ = false;
  bool ended_ = false;
};

// Sources, logs and artifacts: one zstd file each, named by the SHA-256 of its plain bytes. A file
// under its name is always whole. Safe for many threads.
//
// So that the end of a huge log is quick to reach, a file has a frame for each MiB, and a last one
// for the rest. All but the last follow a mark: a skippable frame that holds their compressed size.
class BlobStore {
 public:
  using Drafts = std::vector<std::unique_ptr<BlobDraft>>;

  // `scratch` is a folder on the same file system.
  BlobStore(fs::path root, fs::path scratch)
      : root_(std::move(root)), scratch_(std::move(scratch)) {}

  // A hash that is not one names nothing, here and below.
  bool Has(const std::string& hash) const;
  // Has, from memory for a blob that was seen before. Only while no Remove can run.
  bool StillHas(const std::string& hash) const;
  absl::StatusOr<BlobReader> Open(const std::string& hash) const;
  absl::StatusOr<std::string> ReadWhole(const std::string& hash, int64_t limit) const;

  absl::StatusOr<std::unique_ptr<BlobDraft>> Begin() const;
  // Takes closed drafts, and returns when they would survive a power cut.
  absl::Status Commit(const Drafts& drafts) const;

  // The files of all blobs but those in `except`.
  absl::StatusOr<std::vector<fs::path>> ListFiles(const std::set<std::string>& except) const;
  // Takes what ListFiles gave.
  absl::Status Remove(const std::vector<fs::path>& files) const;

 private:
  fs::path PathOf(const std::string& hash) const;

  const fs::path root_;
  const fs::path scratch_;
  mutable std::mutex seen_mutex_;
  mutable absl::flat_hash_set<std::string> seen_;
};

}  // namespace benchlane::server
