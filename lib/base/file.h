#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace benchlane {

namespace fs = std::filesystem;

// The size of the pieces in which files are read and sent: well under gRPC's 4 MiB.
inline constexpr size_t kChunkBytes = size_t{1} << 20;

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

// Takes a stream's bytes, piece by piece. An error ends the stream.
using ByteSink = std::function<absl::Status(absl::string_view)>;

// open(2), closed on exec.
absl::StatusOr<Fd> OpenFile(const fs::path& path, int flags, mode_t mode = 0666);

// The reading and the writing end, closed on exec.
absl::StatusOr<std::pair<Fd, Fd>> MakePipe();

absl::Status WriteAll(int fd, absl::string_view bytes);

// Up to `limit` bytes from `offset`; fewer only at the end of the file.
absl::StatusOr<std::string> ReadAt(int fd, int64_t offset, size_t limit);

// Gives `sink` all that is left to read. Works on pipes too.
absl::Status ReadChunks(int fd, const ByteSink& sink);
absl::Status ReadChunks(const fs::path& path, const ByteSink& sink);

// The whole file. OUT_OF_RANGE as soon as it passes `limit`.
absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t limit = size_t{256} << 20);

enum class Durability { kAtomic, kSynced };

// Readers see the old content or the new, never a part. kSynced also survives a power cut.
absl::Status ReplaceFile(const fs::path& path, absl::string_view bytes,
                         Durability durability = Durability::kAtomic, mode_t mode = 0666);

// fsync(2) of a file or folder.
absl::Status SyncPath(const fs::path& path);

// Makes the folder and its parents. `mode` applies to the last one, if it is new.
absl::Status MakeFolders(const fs::path& path, mode_t mode = 0777);

// Removes a tree, read-only folders too, and follows no link. A missing path is no error.
absl::Status RemoveTree(const fs::path& path);

// The names in a folder, sorted.
absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& path);
// Likewise, but none for a folder that is missing or cannot be read.
std::vector<std::string> NamesIn(const fs::path& folder);

// Whether anything is there, a dangling link included.
bool PathExists(const fs::path& path);

// Whether `path` is `folder` or lies below it, going by their names alone.
bool LiesIn(const fs::path& path, const fs::path& folder);

// False if either is no regular file, or cannot be read.
bool HaveSameContent(const fs::path& a, const fs::path& b);

// 0 for a file that is not there.
int64_t FileSize(const fs::path& path);

// Whether the file system that holds `path` has under 64 MiB, and under a twentieth, left.
bool IsNearlyFull(const fs::path& path);

// Whether `path` is relative and made of plain names only: no ".", "..", empty name or NUL.
bool IsPlainPath(absl::string_view path);

// Makes the folders that lead to `root / relative`, and refuses to go through a link.
absl::Status MakeParentsInside(const fs::path& root, absl::string_view relative);

// Takes a lock that lasts while the descriptor is open, and that children do not inherit.
// Without `wait`, a lock that another process holds gives ALREADY_EXISTS.
absl::StatusOr<Fd> LockFile(const fs::path& path, bool wait = false);

// The process here that holds the lock, or 0. Not for a lock of this process: it would release it.
pid_t LockHolder(const fs::path& path);

// Whether its holder is on another machine or in another container. Likewise not for our own.
bool IsLockedElsewhere(const fs::path& path);

}  // namespace benchlane
