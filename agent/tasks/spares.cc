#include "agent/tasks/spares.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <tuple>

#include "lib/base/hash.h"
#include "lib/base/process.h"

namespace benchlane::agent {
namespace {

// All that a command can change of a file, but for its content and its times.
auto StandingOf(const fs::path& path) {
  struct stat info = {};
  lstat(path.c_str(), &info);
  return std::tuple(info.st_mode, info.st_uid, info.st_gid, info.st_nlink,
                    llistxattr(path.c_str(), nullptr, 0));
}

}  // namespace

bool Spares::Reuse(const fs::path& original, const fs::path& copy) {
  std::unique_lock lock(mutex_);
  const auto entry = spares_.extract(original);
  lock.unlock();
  if (entry.empty()) return false;
  const fs::path& spare = entry.mapped().path;
  if (StandingOf(spare) == StandingOf(copy) && HaveSameContent(original, spare) &&
      utimensat(AT_FDCWD, spare.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0 &&
      rename(spare.c_str(), copy.c_str()) == 0) {
    return true;
  }
  RemoveTree(spare).IgnoreError();
  return false;
}

void Spares::Note(const std::string& lane, const fs::path& original, const fs::path& path) {
  const std::lock_guard lock(mutex_);
  lent_.emplace(lane, Lent{original, path});
}

void Spares::TakeBack(const std::set<std::string>& lanes_at_work) {
  const std::lock_guard lock(mutex_);
  std::erase_if(lent_, [&](const auto& entry) {
    const auto& [lane, lent] = entry;
    if (lanes_at_work.contains(lane)) return false;
    const ActAs user(state_.account());
    // A command may have put a link to somebody's own folder on the way to it.
    std::error_code error;
    const fs::path spare = state_.spares() / RandomHex(8);
    if (fs::canonical(lent.path, error) == lent.path &&
        rename(lent.path.c_str(), spare.c_str()) == 0)
      spares_.emplace(lent.original, Spare{spare, Monotonic()});
    return true;
  });
}

void Spares::Drop(absl::Duration age) {
  const std::lock_guard lock(mutex_);
  std::erase_if(spares_, [&](const auto& entry) {
    if (Monotonic() - entry.second.since < age) return false;
    state_.Discard(entry.second.path);
    return true;
  });
}

}  // namespace benchlane::agent
