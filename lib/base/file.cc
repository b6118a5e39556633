#include "lib/base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <optional>

#include "absl/strings/str_split.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane {
namespace {

struct flock WholeFileLock() {
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

void Fd::Close() {
  if (fd_ >= 0) close(std::exchange(fd_, -1));
}

absl::StatusOr<Fd> OpenFile(const fs::path& path, int flags, mode_t mode) {
  Fd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd.valid()) return ErrnoError(path.native());
  return fd;
}

absl::StatusOr<std::pair<Fd, Fd>> MakePipe() {
  int ends[2];
  if (pipe(ends) != 0) return ErrnoError("pipe");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return std::pair(Fd(ends[0]), Fd(ends[1]));
}

absl::Status WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return ErrnoError("cannot write");
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadAt(int fd, int64_t offset, size_t limit) {
  struct stat info = {};
  if (fstat(fd, &info) != 0) return ErrnoError("cannot read");
  std::string bytes(std::clamp<int64_t>(info.st_size - offset, 0, limit), '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t got = pread(fd, &bytes[filled], bytes.size() - filled, offset + filled);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return ErrnoError("cannot read");
    if (got > 0) filled += got;
  }
  bytes.resize(filled);
  return bytes;
}

absl::Status ReadChunks(int fd, const ByteSink& sink) {
  // Most files are small, and a large buffer costs more than reading them does.
  char small[16 << 10];
  std::unique_ptr<char[]> large;
  while (true) {
    char* const buffer = large ? large.get() : small;
    const ssize_t got = read(fd, buffer, large ? kChunkBytes : sizeof small);
    if (got == 0) return absl::OkStatus();
    if (got < 0 && errno != EINTR) return ErrnoError("cannot read");
    if (got > 0) RETURN_IF_ERROR(sink(absl::string_view(buffer, got)));
    if (!large && got == sizeof small) large = std::make_unique_for_overwrite<char[]>(kChunkBytes);
  }
}

absl::Status ReadChunks(const fs::path& path, const ByteSink& sink) {
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(path, O_RDONLY));
  return Annotate(ReadChunks(fd.get(), sink), path.native());
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t limit) {
  std::string bytes;
  RETURN_IF_ERROR(ReadChunks(path, [&](absl::string_view chunk) {
    if (bytes.size() + chunk.size() > limit) {
      return absl::OutOfRangeError("larger than the limit of " + FormatBytes(limit));
    }
    bytes.append(chunk.data(), chunk.size());
    return absl::OkStatus();
  }));
  return bytes;
}

absl::Status ReplaceFile(const fs::path& path, absl::string_view bytes, Durability durability,
                         mode_t mode) {
  const fs::path draft = absl::StrCat(path.native(), ".", RandomHex(4), ".tmp");
  const bool synced = durability == Durability::kSynced;
  const absl::Status status = [&]() -> absl::Status {
    const Fd fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!fd.valid()) return ErrnoError("cannot create");
    RETURN_IF_ERROR(WriteAll(fd.get(), bytes));
    if (synced && fsync(fd.get()) != 0) return ErrnoError("cannot sync");
    if (rename(draft.c_str(), path.c_str()) != 0) return ErrnoError("cannot replace");
    return synced ? SyncPath(path.has_parent_path() ? path.parent_path() : ".") : absl::OkStatus();
  }();
  if (!status.ok()) unlink(draft.c_str());
  return Annotate(status, path.native());
}

absl::Status SyncPath(const fs::path& path) {
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(path, O_RDONLY));
  return fsync(fd.get()) == 0 ? absl::OkStatus() : ErrnoError(path.native());
}

absl::Status MakeFolders(const fs::path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
  if (errno == ENOENT && path.has_parent_path() && path.parent_path() != path) {
    RETURN_IF_ERROR(MakeFolders(path.parent_path(), path.has_filename() ? 0777 : mode));
    if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
  }
  const absl::Status failure = ErrnoError("cannot make the folder " + path.native());
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? absl::OkStatus() : failure;
}

absl::Status RemoveTree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  std::error_code ignored;
  if (error == std::errc::permission_denied &&
      fs::is_directory(fs::symlink_status(path, ignored))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(path));
    for (const std::string& name : names) {
      if (fs::is_directory(fs::symlink_status(path / name, error))) {
        RETURN_IF_ERROR(RemoveTree(path / name));
      }
    }
    fs::remove_all(path, error);
  }
  return absl::ErrnoToStatus(error.value(), "cannot remove " + path.native());
}

absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& path) {
  std::vector<std::string> names;
  // Several times as quick as std::filesystem, which takes each entry's path apart.
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (folder == nullptr) return ErrnoError(path.native());
  for (const dirent* entry = nullptr; errno = 0, (entry = readdir(folder.get())) != nullptr;) {
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return ErrnoError(path.native());
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> NamesIn(const fs::path& folder) {
  return ListFolder(folder).value_or(std::vector<std::string>());
}

bool PathExists(const fs::path& path) {
  struct stat info = {};
  return lstat(path.c_str(), &info) == 0;
}

bool LiesIn(const fs::path& path, const fs::path& folder) {
  return (path / "").native().starts_with((folder / "").native());
}

bool HaveSameContent(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  const int64_t size = FileSize(a);
  if (!fs::is_regular_file(a, ignored) || !fs::is_regular_file(b, ignored) || size != FileSize(b))
    return false;
  const absl::StatusOr<Fd> first = OpenFile(a, O_RDONLY), second = OpenFile(b, O_RDONLY);
  if (!first.ok() || !second.ok()) return false;
  for (int64_t offset = 0; offset < size; offset += kChunkBytes) {
    const size_t length = std::min<int64_t>(size - offset, kChunkBytes);
    const absl::StatusOr<std::string> piece = ReadAt(first->get(), offset, length);
    if (!piece.ok() || piece != ReadAt(second->get(), offset, length)) return false;
  }
  return true;
}

int64_t FileSize(const fs::path& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 ? info.st_size : 0;
}

bool IsNearlyFull(const fs::path& path) {
  std::error_code error;
  const fs::space_info space = fs::space(path, error);
  return !error && space.available < std::min<uintmax_t>(64 << 20, space.capacity / 20);
}

bool IsPlainPath(absl::string_view path) {
  if (path.size() > 4000 || path.find('\0') != absl::string_view::npos) return false;
  for (const absl::string_view name : absl::StrSplit(path, '/')) {
    if (name.empty() || name == "." || name == "..") return false;
  }
  return true;
}

absl::Status MakeParentsInside(const fs::path& root, absl::string_view relative) {
  if (!IsPlainPath(relative)) return Invalid(Quoted(relative), " leads outside its folder");
  fs::path folder = root;
  for (const fs::path& name : fs::path(std::string(relative)).parent_path()) {
    folder /= name;
    std::error_code ignored;
    if (fs::is_symlink(folder, ignored)) return Invalid(Quoted(relative), " goes through a link");
    RETURN_IF_ERROR(MakeFolders(folder));
  }
  return absl::OkStatus();
}

namespace {

// Nothing if the lock is free. NFS gives 0 or less for a holder on another host, and Linux 0 for
// one in another PID namespace.
std::optional<pid_t> AskForHolder(const fs::path& path) {
  const absl::StatusOr<Fd> fd = OpenFile(path, O_RDWR);
  struct flock lock = WholeFileLock();
  if (!fd.ok() || fcntl(fd->get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
    return std::nullopt;
  return lock.l_pid;
}

}  // namespace

absl::StatusOr<Fd> LockFile(const fs::path& path, bool wait) {
  ASSIGN_OR_RETURN(Fd fd, OpenFile(path, O_RDWR | O_CREAT, 0600));
  struct flock lock = WholeFileLock();
  if (fcntl(fd.get(), wait ? F_SETLKW : F_SETLK, &lock) == 0) return fd;
  if (errno != EACCES && errno != EAGAIN) return ErrnoError(path.native());
  return absl::AlreadyExistsError(IsLockedElsewhere(path)
                                      ? "in use on another machine, or in another container"
                                      : absl::StrCat("in use by process ", LockHolder(path)));
}

pid_t LockHolder(const fs::path& path) { return std::max(AskForHolder(path).value_or(0), 0); }

bool IsLockedElsewhere(const fs::path& path) { return AskForHolder(path).value_or(1) <= 0; }

}  // namespace benchlane
