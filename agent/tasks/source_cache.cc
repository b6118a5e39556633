#include "agent/tasks/source_cache.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/source/manifest.h"

namespace benchlane::agent {
namespace {

constexpr int64_t kMaxCacheBytes = 4 * kMaxSourceBytes;

// Never a hard link: a command that edits its copy must not change another's.
absl::Status CopyFile(const fs::path& from, const fs::path& to, mode_t mode, const FillCopy& fill) {
  ASSIGN_OR_RETURN(const Fd in, OpenFile(from, O_RDONLY | O_NOFOLLOW));
  ASSIGN_OR_RETURN(const Fd out, OpenFile(to, O_WRONLY | O_CREAT | O_EXCL, mode));
  if (ioctl(out.get(), FICLONE, in.get()) == 0) return absl::OkStatus();
  if (fill && fill(from, to)) return absl::OkStatus();
  ssize_t sent = 0;
  while ((sent = sendfile(out.get(), in.get(), nullptr, 1 << 30)) > 0) continue;
  return sent == 0 ? absl::OkStatus() : ErrnoError(to.native());
}

absl::Status MakeLink(const fs::path& target, const fs::path& path) {
  return symlink(target.c_str(), path.c_str()) == 0 ? absl::OkStatus() : ErrnoError(path.native());
}

bool HasHash(const fs::path& path, const std::string& hash) {
  Sha256 hasher;
  const absl::Status read = ReadChunks(path, [&](absl::string_view chunk) {
    hasher.Add(chunk);
    return absl::OkStatus();
  });
  return read.ok() && hasher.Finish() == hash;
}

}  // namespace

SourceCache::SourceCache(StateFolder& state) : state_(state) {
  for (const std::string& name : NamesIn(state.blobs())) {
    bytes_ += FileSize(state.blobs() / name);
  }
}

absl::Status SourceCache::Ensure(const Sizes& sizes, const FetchBlobs& fetch) {
  // Each time, and by content: what a disk or a command does to a file need not show in its times.
  std::map<std::string, bool> was_there;
  for (const auto& [hash, size] : sizes) {
    const bool there = PathExists(state_.blobs() / hash);
    if (!there || !HasHash(state_.blobs() / hash, hash)) was_there[hash] = there;
  }
  if (was_there.empty()) return absl::OkStatus();
  const std::lock_guard lock(download_mutex_);
  std::vector<std::string> wanted;
  for (const auto& [hash, damaged] : was_there) {
    if (damaged || !PathExists(state_.blobs() / hash)) wanted.push_back(hash);
  }
  return wanted.empty() ? absl::OkStatus() : Download(wanted, sizes, fetch);
}

absl::Status SourceCache::Download(const std::vector<std::string>& hashes, const Sizes& sizes,
                                   const FetchBlobs& fetch) {
  const fs::path draft = state_.blobs() / "draft";
  Fd file;
  std::optional<Sha256> hasher;
  int64_t size = 0;
  absl::Status status = fetch(hashes, [&](const v1::BlobPiece& piece) -> absl::Status {
    if (!hasher) {
      ASSIGN_OR_RETURN(file, OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
      fchmod(file.get(), 0644);  // Whatever the umask, `--user` must be able to copy it.
      hasher.emplace();
      size = 0;
    }
    size += std::ssize(piece.data());
    const auto most = sizes.find(piece.hash());
    if (most == sizes.end() || size > most->second) {
      return Invalid("a file of the source is larger than its manifest says");
    }
    hasher->Add(piece.data());
    RETURN_IF_ERROR(WriteAll(file.get(), piece.data()));
    if (!piece.last()) return absl::OkStatus();
    if (std::exchange(hasher, std::nullopt)->Finish() != piece.hash()) {
      return absl::DataLossError("a file of the source arrived damaged");
    }
    bytes_ += size;
    const bool stored = rename(draft.c_str(), (state_.blobs() / piece.hash()).c_str()) == 0;
    return stored ? absl::OkStatus() : ErrnoError(draft.native());
  });
  unlink(draft.c_str());
  return status;
}

absl::StatusOr<v1::Manifest> SourceCache::Fetch(const std::string& manifest_hash,
                                                const FetchBlobs& fetch) {
  RETURN_IF_ERROR(Ensure({{manifest_hash, kMaxManifestBytes}}, fetch));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(state_.blobs() / manifest_hash));
  ASSIGN_OR_RETURN(v1::Manifest manifest, source::ParseManifest(bytes));
  Sizes sizes;
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    if (entry.has_hash()) sizes[entry.hash()] = entry.size();
  }
  RETURN_IF_ERROR(Ensure(sizes, fetch));
  // The limit on a source was checked against these sizes.
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    if (entry.has_hash() && FileSize(state_.blobs() / entry.hash()) > entry.size()) {
      return Invalid("a file of the source is larger than its manifest says");
    }
  }
  return manifest;
}

absl::Status SourceCache::WriteTree(const v1::Manifest& manifest, const fs::path& folder,
                                    const FillCopy& fill) const {
  RETURN_IF_ERROR(MakeFolders(folder));
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    const fs::path path = folder / entry.path();
    if (entry.has_hash()) {
      RETURN_IF_ERROR(
          CopyFile(state_.blobs() / entry.hash(), path, entry.executable() ? 0777 : 0666, fill));
    } else if (entry.has_link_target()) {
      RETURN_IF_ERROR(MakeLink(entry.link_target(), path));
    } else if (mkdir(path.c_str(), 0777) != 0) {
      return ErrnoError(path.native());
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> SourceCache::ListHashes() const {
  std::vector<std::string> names = NamesIn(state_.blobs());
  std::erase_if(names, [](const std::string& name) { return !IsSha256(name); });
  return names;
}

void SourceCache::Remove(const std::string& hash) {
  if (!IsSha256(hash)) return;
  bytes_ -= FileSize(state_.blobs() / hash);
  unlink((state_.blobs() / hash).c_str());
}

int64_t SourceCache::Trim(bool short_of_room) {
  if (bytes_ <= (short_of_room ? 0 : kMaxCacheBytes)) return 0;
  const std::vector<std::string> hashes = ListHashes();
  for (const std::string& hash : hashes) Remove(hash);
  bytes_ = 0;
  return std::ssize(hashes);
}

absl::Status CopyTree(const fs::path& from, const fs::path& to, const FillCopy& fill) {
  struct stat info = {};
  if (lstat(from.c_str(), &info) != 0) return ErrnoError(from.native());
  if (S_ISDIR(info.st_mode)) {
    RETURN_IF_ERROR(MakeFolders(to, (info.st_mode & 0777) | S_IRWXU));
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(from));
    for (const std::string& name : names) RETURN_IF_ERROR(CopyTree(from / name, to / name, fill));
  } else if (S_ISREG(info.st_mode)) {
    RETURN_IF_ERROR(CopyFile(from, to, info.st_mode & 0777, fill));
  } else if (S_ISLNK(info.st_mode)) {
    std::error_code ignored;
    RETURN_IF_ERROR(MakeLink(fs::read_symlink(from, ignored), to));
  } else {
    return absl::OkStatus();  // A socket or FIFO means nothing in a copy.
  }
  const timespec times[] = {info.st_atim, info.st_mtim};
  const bool timed = utimensat(AT_FDCWD, to.c_str(), times, AT_SYMLINK_NOFOLLOW) == 0;
  return timed ? absl::OkStatus() : ErrnoError(to.native());
}

}  // namespace benchlane::agent
