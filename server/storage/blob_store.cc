#include "server/storage/blob_store.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::server {
namespace {

// Past a few files, one flush of the file system is far quicker than one for each.
absl::Status SyncAll(const std::set<fs::path>& paths) {
  if (paths.size() > 32) {
    ASSIGN_OR_RETURN(const Fd any, OpenFile(*paths.begin(), O_RDONLY));
    return syncfs(any.get()) == 0 ? absl::OkStatus() : ErrnoError("cannot flush the blobs");
  }
  for (const fs::path& path : paths) RETURN_IF_ERROR(SyncPath(path));
  return absl::OkStatus();
}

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
  return Compress(bytes, false);
}

absl::Status BlobDraft::Close(const std::string& hash) {
  RETURN_IF_ERROR(Compress("", true));
  file_.Close();
  zstd_.reset();
  hash_ = hasher_.Finish();
  return hash_ == hash ? absl::OkStatus() : absl::DataLossError("its bytes do not match its hash");
}

absl::Status BlobDraft::Compress(absl::string_view bytes, bool last) {
  ZSTD_inBuffer input = {bytes.data(), bytes.size(), 0};
  char buffer[128 << 10];
  for (bool more = true; more;) {
    ZSTD_outBuffer output = {buffer, sizeof buffer, 0};
    const size_t left =
        ZSTD_compressStream2(zstd_.get(), &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) return absl::InternalError(ZSTD_getErrorName(left));
    RETURN_IF_ERROR(WriteAll(file_.get(), {buffer, output.pos}));
    more = last ? left != 0 : input.pos < input.size;
  }
  return absl::OkStatus();
}

BlobReader::BlobReader(Fd file) : file_(std::move(file)), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

absl::StatusOr<std::string> BlobReader::Read() {
  std::string piece;
  char buffer[64 << 10];
  while (!ended_ && piece.size() + sizeof buffer <= kChunkBytes) {
    if (input_used_ == input_.size()) {
      ASSIGN_OR_RETURN(input_, ReadAt(file_.get(), file_offset_, ZSTD_DStreamInSize()));
      file_offset_ += std::ssize(input_);
      input_used_ = 0;
    }
    ZSTD_inBuffer input = {input_.data(), input_.size(), input_used_};
    ZSTD_outBuffer output = {buffer, sizeof buffer, 0};
    const size_t left = ZSTD_decompressStream(zstd_.get(), &output, &input);
    if (ZSTD_isError(left) != 0 || (left != 0 && input_.empty() && output.pos == 0)) {
      return absl::DataLossError("a file in the server's blob store is damaged");
    }
    input_used_ = input.pos;
    piece.append(buffer, output.pos);
    ended_ = left == 0;
  }
  return piece;
}

fs::path BlobStore::PathOf(const std::string& hash) const {
  return IsSha256(hash) ? root_ / hash.substr(0, 2) / hash : fs::path();
}

bool BlobStore::Has(const std::string& hash) const { return PathExists(PathOf(hash)); }

absl::StatusOr<BlobReader> BlobStore::Open(const std::string& hash) const {
  absl::StatusOr<Fd> file = OpenFile(PathOf(hash), O_RDONLY);
  if (absl::IsNotFound(file.status())) return NotFound("the server has no blob ", Quoted(hash));
  RETURN_IF_ERROR(file.status());
  return BlobReader(*std::move(file));
}

absl::StatusOr<std::string> BlobStore::ReadWhole(const std::string& hash, int64_t limit) const {
  ASSIGN_OR_RETURN(BlobReader reader, Open(hash));
  for (std::string bytes; std::ssize(bytes) <= limit;) {
    ASSIGN_OR_RETURN(const std::string piece, reader.Read());
    if (piece.empty()) return bytes;
    bytes += piece;
  }
  return Invalid("blob ", hash, " is over the limit of ", FormatBytes(limit));
}

absl::StatusOr<std::unique_ptr<BlobDraft>> BlobStore::Begin() const {
  const fs::path path = scratch_ / RandomHex(12);
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  return std::make_unique<BlobDraft>(path, std::move(file));
}

absl::Status BlobStore::Commit(const Drafts& drafts) const {
  if (drafts.empty()) return absl::OkStatus();
  std::set<fs::path> files;
  for (const auto& draft : drafts) files.insert(draft->path_);
  RETURN_IF_ERROR(SyncAll(files));
  std::set<fs::path> folders = {root_};
  for (const auto& draft : drafts) {
    const fs::path path = PathOf(draft->hash_);
    if (folders.insert(path.parent_path()).second) RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    if (rename(draft->path_.c_str(), path.c_str()) != 0) return ErrnoError("cannot store a blob");
  }
  return SyncAll(folders);
}

absl::StatusOr<std::vector<fs::path>> BlobStore::ListFiles(
    const std::set<std::string>& except) const {
  std::vector<fs::path> files;
  ASSIGN_OR_RETURN(const std::vector<std::string> folders, ListFolder(root_));
  for (const std::string& folder : folders) {
    if (!IsHex(folder, 1)) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> hashes, ListFolder(root_ / folder));
    for (const std::string& hash : hashes) {
      if (IsSha256(hash) && !except.contains(hash)) files.push_back(root_ / folder / hash);
    }
  }
  return files;
}

}  // namespace benchlane::server
