#include "agent/tasks/layers.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/base/status.h"

namespace benchlane::agent {
namespace {

// A path may have the commas and colons that part a mount's options, or be swapped for a link.
std::string PathOfOpen(int file) { return absl::StrCat("/proc/self/fd/", file); }

absl::StatusOr<Fd> OpenFolder(const fs::path& path) {
  return OpenFile(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

// Not `volatile`, which would make fsync(2) look free to a benchmark. With `redirect_dir`, a folder
// that holds a shared file can be renamed.
absl::Status MountOnItself(const Fd& upper, const fs::path& layer) {
  RETURN_IF_ERROR(MakeFolders(layer / "work"));
  ASSIGN_OR_RETURN(const Fd lower, OpenFolder(layer / "lower"));
  ASSIGN_OR_RETURN(const Fd work, OpenFolder(layer / "work"));
  const std::string options =
      absl::StrCat("index=off,redirect_dir=on,lowerdir=", PathOfOpen(lower.get()),
                   ",upperdir=", PathOfOpen(upper.get()), ",workdir=", PathOfOpen(work.get()));
  return mount("overlay", PathOfOpen(upper.get()).c_str(), "overlay", MS_NOSUID | MS_NODEV,
               options.c_str()) == 0
             ? absl::OkStatus()
             : absl::InternalError(ErrnoError("cannot mount the lane's large files").message());
}

bool IsOverlay(const Fd& folder) {
  struct statfs info = {};
  return fstatfs(folder.get(), &info) == 0 && info.f_type == OVERLAYFS_SUPER_MAGIC;
}

}  // namespace

bool Layers::CanOverlay() {
  const std::lock_guard lock(mutex_);
  if (can_overlay_) return *can_overlay_;
  const fs::path trial = state_.layers() / "trial", upper = trial / "upper";
  const auto try_it = [&]() -> absl::Status {
    umount2(upper.c_str(), MNT_DETACH);
    RETURN_IF_ERROR(MakeFolders(upper));
    RETURN_IF_ERROR(MakeFolders(trial / "lower"));
    RETURN_IF_ERROR(ReplaceFile(trial / "lower/file", "x"));
    ASSIGN_OR_RETURN(const Fd folder, OpenFolder(upper));
    RETURN_IF_ERROR(MountOnItself(folder, trial));
    // On some file systems the mount succeeds, and is read-only.
    const absl::Status written = OpenFile(upper / "file", O_WRONLY).status();
    umount2(upper.c_str(), MNT_DETACH);
    return written;
  };
  can_overlay_ = try_it().ok();
  RemoveTree(trial).IgnoreError();
  return *can_overlay_;
}

absl::Status Layers::Clear(const fs::path& copy) {
  const ActAsAgent agent;
  return RemoveTree(state_.layers() / copy);
}

bool Layers::Share(const fs::path& copy, const fs::path& name, int file, mode_t mode) {
  const ActAsAgent agent;
  struct stat info = {};
  if (geteuid() != 0 || fstat(file, &info) != 0 || info.st_size < kLeastBytes || !CanOverlay())
    return false;
  const uid_t owner = state_.account() ? state_.account()->ids.uid() : 0;
  const std::lock_guard lock(mutex_);
  if (fstat(file, &info) != 0 || info.st_uid != owner) return false;
  // All its links have one mode.
  if ((info.st_mode & 07777) != mode && (info.st_nlink > 1 || fchmod(file, mode) != 0))
    return false;
  const fs::path path = state_.layers() / copy / "lower" / name;
  return MakeFolders(path.parent_path()).ok() &&
         linkat(AT_FDCWD, PathOfOpen(file).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

absl::Status Layers::Mount(const fs::path& copy) {
  const fs::path layer = state_.layers() / copy;
  if (const ActAsAgent agent; !PathExists(layer / "lower")) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const Fd upper, OpenFolder(state_.lanes() / copy));
  const ActAsAgent agent;
  return IsOverlay(upper) ? absl::OkStatus() : MountOnItself(upper, layer);
}

void Layers::Drop(const std::string& lane) {
  const std::vector<std::string> copies = NamesIn(state_.layers() / lane);
  if (copies.empty()) return;
  for (const std::string& name : copies) {
    absl::StatusOr<Fd> folder = OpenFolder(state_.lanes() / lane / name);
    if (!folder.ok() || !IsOverlay(*folder)) continue;
    umount2(PathOfOpen(folder->get()).c_str(), MNT_DETACH);
    // Its last use flushes the disk, which the agent's loop must not wait for.
    closer_.Post([last_use = std::make_shared<Fd>(*std::move(folder))] {});
  }
  state_.Discard(state_.layers() / lane);
}

}  // namespace benchlane::agent
