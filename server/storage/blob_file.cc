#include "server/storage/blob_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <utility>

#include "absl/strings/match.h"
#include "lib/base/status.h"

namespace benchlane::server {
namespace {

constexpr size_t kFrameBytes = size_t{1} << 20;
// The magic number of a skippable frame, and that it holds four bytes.
constexpr absl::string_view kMarkStart{"\x50\x2a\x4d\x18\4\0\0\0", 8};
constexpr size_t kMarkBytes = kMarkStart.size() + 4;

}  // namespace

BlobDraft::BlobDraft(fs::path path, Fd file)
    : path_(std::move(path)), file_(std::move(file)), zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
}

BlobDraft::~BlobDraft() { unlink(path_.c_str()); }

absl::Status BlobDraft::Add(absl::string_view bytes) {
  hasher_.Add(bytes);
  size_ += std::ssize(bytes);
  while (pending_.size() + bytes.size() >= kFrameBytes) {
    const absl::string_view part = bytes.substr(0, kFrameBytes - pending_.size());
    bytes.remove_prefix(part.size());
    if (!pending_.empty()) pending_.append(part.data(), part.size());
    RETURN_IF_ERROR(AddFrame(pending_.empty() ? part : absl::string_view(pending_)));
    pending_.clear();
  }
  pending_.append(bytes.data(), bytes.size());
  return absl::OkStatus();
}

absl::Status BlobDraft::Close(const std::string& hash) {
  RETURN_IF_ERROR(AddFrame(std::exchange(pending_, {})));
  file_.Close();
  zstd_.reset();
  hash_ = hasher_.Finish();
  return hash_ == hash ? absl::OkStatus() : absl::DataLossError("its bytes do not match its hash");
}

absl::Status BlobDraft::AddFrame(absl::string_view bytes) {
  const size_t mark = bytes.size() == kFrameBytes ? kMarkBytes : 0;
  const size_t room = ZSTD_compressBound(bytes.size());
  const auto frame = std::make_unique_for_overwrite<char[]>(mark + room);
  const size_t size = ZSTD_compress2(zstd_.get(), &frame[mark], room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) return absl::InternalError(ZSTD_getErrorName(size));
  for (size_t i = 0; i < mark; ++i) {
    const size_t start = kMarkStart.size();
    frame[i] = i < start ? kMarkStart[i] : static_cast<char>(size >> 8 * (i - start));
  }
  RETURN_IF_ERROR(WriteAll(file_.get(), {frame.get(), mark + size}));
  // The disk works meanwhile, so that Commit has little left to wait for.
  if (mark != 0 && ++frames_ % 16 == 0) sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  return absl::OkStatus();
}

BlobReader::BlobReader(Fd file) : file_(std::move(file)), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

absl::StatusOr<int64_t> BlobReader::ReadMark() const {
  ASSIGN_OR_RETURN(const std::string mark, ReadAt(file_.get(), file_offset_, kMarkBytes));
  if (mark.size() < kMarkBytes || !absl::StartsWith(mark, kMarkStart)) return 0;
  int64_t size = 0;
  for (size_t i = kMarkBytes; i-- > kMarkStart.size();) {
    size = size << 8 | static_cast<unsigned char>(mark[i]);
  }
  return size;
}

absl::StatusOr<int64_t> BlobReader::Skip(int64_t bytes) {
  int64_t skipped = 0;
  for (; bytes - skipped >= int64_t{kFrameBytes}; skipped += kFrameBytes) {
    ASSIGN_OR_RETURN(const int64_t size, ReadMark());
    if (size == 0) break;
    file_offset_ += int64_t{kMarkBytes} + size;
  }
  return skipped;
}

absl::StatusOr<std::string> BlobReader::Read() {
  std::string piece;
  char buffer[64 << 10];
  while (!ended_ && piece.size() + sizeof buffer <= kChunkBytes) {
    if (!in_frame_) {
      file_offset_ -= static_cast<int64_t>(input_.size() - std::exchange(input_used_, 0));
      input_.clear();
      ASSIGN_OR_RETURN(const int64_t marked, ReadMark());
      last_frame_ = marked == 0;
      if (!last_frame_) file_offset_ += kMarkBytes;
    }
    if (input_used_ == input_.size()) {
      ASSIGN_OR_RETURN(input_, ReadAt(file_.get(), file_offset_, ZSTD_DStreamInSize()));
      file_offset_ += std::ssize(input_);
      input_used_ = 0;
    }
    ZSTD_inBuffer input = {input_.data(), input_.size(), input_used_};
    ZSTD_outBuffer output = {buffer, sizeof buffer, 0};
    const size_t left = ZSTD_decompressStream(zstd_.get(), &output, &input);
    if (ZSTD_isError(left) != 0 || (left != 0 && input_.empty() && output.pos == 0)) {
      return DamagedBlobError();
    }
    input_used_ = input.pos;
    piece.append(buffer, output.pos);
    in_frame_ = left != 0;
    ended_ = !in_frame_ && last_frame_;
  }
  return piece;
}

}  // namespace benchlane::server
