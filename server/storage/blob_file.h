#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "lib/base/file.h"
#include "lib/base/hash.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// A blob's file is zstd. So that the end of a huge log is quick to reach, it has a frame for each
// MiB, and a last one for the rest. All but the last follow a mark: a skippable frame that holds
// their compressed size.
namespace benchlane::server {

inline absl::Status DamagedBlobError() {
  return absl::DataLossError("a file in the server's blob store is damaged");
}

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

}  // namespace benchlane::server
