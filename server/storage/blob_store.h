#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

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
  absl::Status Compress(absl::string_view bytes, bool last);

  const fs::path path_;
  Fd file_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd_;
  Sha256 hasher_;
  std::string hash_;
  int64_t size_ = 0;
};

class BlobReader {
 public:
  explicit BlobReader(Fd file);
  // The next piece, of at most kChunkBytes. Empty at the end.
  absl::StatusOr<std::string> Read();

 private:
  Fd file_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::string input_;
  size_t input_used_ = 0;
  int64_t file_offset_ = 0;
  bool ended_ = false;
};

// Sources, logs and artifacts: one zstd file each, named by the SHA-256 of its plain bytes. A file
// under its name is always whole. Safe for many threads.
class BlobStore {
 public:
  using Drafts = std::vector<std::unique_ptr<BlobDraft>>;

  // `scratch` is a folder on the same file system.
  BlobStore(fs::path root, fs::path scratch)
      : root_(std::move(root)), scratch_(std::move(scratch)) {}

  // A hash that is not one names nothing, here and below.
  bool Has(const std::string& hash) const;
  absl::StatusOr<BlobReader> Open(const std::string& hash) const;
  absl::StatusOr<std::string> ReadWhole(const std::string& hash, int64_t limit) const;

  absl::StatusOr<std::unique_ptr<BlobDraft>> Begin() const;
  // Takes closed drafts, and returns when they would survive a power cut.
  absl::Status Commit(const Drafts& drafts) const;

  // The files of all blobs but those in `except`.
  absl::StatusOr<std::vector<fs::path>> ListFiles(const std::set<std::string>& except) const;

 private:
  fs::path PathOf(const std::string& hash) const;

  const fs::path root_;
  const fs::path scratch_;
};

}  // namespace benchlane::server
