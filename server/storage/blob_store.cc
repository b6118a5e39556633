#include "server/storage/blob_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "absl/hash/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"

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

fs::path BlobStore::PathOf(const std::string& hash) const {
  return IsSha256(hash) ? root_ / hash.substr(0, 2) / hash : fs::path();
}

uint64_t BlobStore::StampOf(const std::string& hash) const {
  struct stat info = {};
  if (stat(PathOf(hash).c_str(), &info) != 0) return 0;
  // Not the time of change, which a backup's links move.
  return absl::HashOf(info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec) | 1;
}

uint64_t BlobStore::Recall(const std::string& hash) const {
  const std::lock_guard lock(sound_mutex_);
  const auto found = sound_.find(absl::HashOf(hash));
  return found == sound_.end() ? 0 : found->second;
}

void BlobStore::Remember(const std::string& hash, uint64_t stamp) const {
  constexpr size_t kMostRemembered = 900'000;  // Under 20 MB.
  const std::lock_guard lock(sound_mutex_);
  if (sound_.size() == kMostRemembered) sound_.clear();
  if (stamp == 0) {
    sound_.erase(absl::HashOf(hash));
  } else {
    sound_[absl::HashOf(hash)] = stamp;
  }
}

bool BlobStore::Has(const std::string& hash) const { return PathExists(PathOf(hash)); }

bool BlobStore::IsSound(const std::string& hash) const {
  claims_.Claim(hash);
  const uint64_t stamp = StampOf(hash);
  if (stamp == 0) {
    Remember(hash, 0);
    return false;
  }
  return stamp == Recall(hash) ||
         Read(hash, [](absl::string_view) { return absl::OkStatus(); }).ok();
}

bool BlobStore::WasSound(const std::string& hash) const {
  claims_.Claim(hash);
  return Recall(hash) != 0 || IsSound(hash);
}

absl::StatusOr<BlobReader> BlobStore::Open(const std::string& hash) const {
  absl::StatusOr<Fd> file = OpenFile(PathOf(hash), O_RDONLY);
  if (absl::IsNotFound(file.status())) return NotFound("the server has no blob ", Quoted(hash));
  RETURN_IF_ERROR(file.status());
  return BlobReader(*std::move(file));
}

absl::Status BlobStore::Read(const std::string& hash, const ByteSink& sink) const {
  const uint64_t stamp = StampOf(hash);
  absl::Status taken;
  absl::Status read = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(BlobReader reader, Open(hash));
    for (Sha256 hasher; taken.ok();) {
      ASSIGN_OR_RETURN(const std::string piece, reader.Read());
      if (piece.empty()) {
        return hasher.Finish() == hash ? absl::OkStatus() : DamagedBlobError();
      }
      hasher.Add(piece);
      taken = sink(piece);
    }
    return absl::OkStatus();
  }();
  RETURN_IF_ERROR(taken);
  if (read.ok()) {
    Remember(hash, stamp);
    return read;
  }
  if (!absl::IsNotFound(read)) LogWarning(PathOf(hash).native(), ": ", read.message());
  // What befell this one may have befallen others. The next submit looks at each again.
  if (const std::lock_guard lock(sound_mutex_); sound_.contains(absl::HashOf(hash))) sound_.clear();
  return read;
}

absl::StatusOr<std::string> BlobStore::ReadWhole(const std::string& hash, int64_t limit) const {
  std::string bytes;
  const auto check = [&] {
    return std::ssize(bytes) <= limit
               ? absl::OkStatus()
               : Invalid("blob ", hash, " is over the limit of ", FormatBytes(limit));
  };
  RETURN_IF_ERROR(Read(hash, [&](absl::string_view piece) {
    bytes.append(piece.data(), piece.size());
    return check();
  }));
  RETURN_IF_ERROR(check());
  return bytes;
}

absl::StatusOr<std::unique_ptr<BlobDraft>> BlobStore::Begin() const {
  const fs::path path = scratch_ / RandomHex(12);
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  return std::make_unique<BlobDraft>(path, std::move(file));
}

std::vector<std::string> BlobStore::NewAmong(const Drafts& drafts) const {
  std::vector<std::string> hashes;
  for (const auto& draft : drafts) {
    claims_.Claim(draft->hash_);
    if (!Has(draft->hash_)) hashes.push_back(draft->hash_);
  }
  return hashes;
}

absl::Status BlobStore::Commit(const Drafts& drafts) const {
  if (drafts.empty()) return absl::OkStatus();
  std::set<fs::path> files;
  for (const auto& draft : drafts) files.insert(draft->path_);
  RETURN_IF_ERROR(SyncAll(files));
  std::set<fs::path> folders = {root_};
  for (const auto& draft : drafts) {
    const fs::path path = PathOf(draft->hash_);
    claims_.Claim(draft->hash_);
    if (folders.insert(path.parent_path()).second) RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    if (rename(draft->path_.c_str(), path.c_str()) != 0) return ErrnoError("cannot store a blob");
    Remember(draft->hash_, StampOf(draft->hash_));
  }
  return SyncAll(folders);
}

absl::StatusOr<std::vector<std::string>> BlobStore::ListHashes() const {
  std::vector<std::string> hashes;
  ASSIGN_OR_RETURN(const std::vector<std::string> folders, ListFolder(root_));
  for (const std::string& folder : folders) {
    if (!IsHex(folder, 1)) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(root_ / folder));
    for (const std::string& name : names) {
      if (IsSha256(name) && name.starts_with(folder)) hashes.push_back(name);
    }
  }
  return hashes;
}

absl::StatusOr<bool> BlobStore::Remove(const std::string& hash) const {
  // Freeing a large file takes long, and then happens outside the lock.
  const absl::StatusOr<Fd> kept_open = OpenFile(PathOf(hash), O_RDONLY);
  absl::Status status;
  const bool removed = claims_.UnlessClaimed(hash, [&] {
    Remember(hash, 0);
    if (IsSha256(hash)) status = RemoveTree(PathOf(hash));
  });
  RETURN_IF_ERROR(status);
  return removed;
}

}  // namespace benchlane::server
