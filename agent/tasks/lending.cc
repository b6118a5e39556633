#include "agent/tasks/lending.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "agent/tasks/source_cache.h"
#include "lib/base/glob.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/source/file_kinds.h"
#include "lib/source/listing.h"
#include "lib/source/sides.h"

namespace benchlane::agent {
namespace {

// How much may be copied.
struct Room {
  int64_t bytes;
  int64_t files;
};
// With a mount, for one file or folder. Anything larger is mounted.
constexpr Room kSmall = {int64_t{32} << 20, 1000};
constexpr Room kInAll = {int64_t{1} << 30, 50'000};
// Each costs every run a little time before it starts.
constexpr int kMostMounts = 1000;

// What an ignored file or folder holds, as far as a short look shows.
struct Contents {
  int64_t bytes = 0;
  int64_t files = 0;
  // Python extensions and shared libraries.
  bool libraries = false;
  // Whatever else a build makes.
  bool build_products = false;
  bool unreadable = false;

  bool FitsIn(const Room& room) const {
    return bytes <= room.bytes && files <= room.files && !unreadable;
  }

  void Add(const fs::path& path, int64_t most_files) {
    struct stat info = {};
    if (files > most_files || lstat(path.c_str(), &info) != 0) return;
    ++files;
    unreadable |= !S_ISLNK(info.st_mode) && access(path.c_str(), R_OK) != 0;
    if (S_ISDIR(info.st_mode)) {
      build_products |= PathExists(path / "CMakeCache.txt") || PathExists(path / "build.ninja") ||
                        PathExists(path / ".rustc_info.json");
      for (const std::string& name : NamesIn(path)) Add(path / name, most_files);
    } else if (S_ISREG(info.st_mode)) {
      bytes += info.st_size;
      const bool compiled = source::IsCompiled(path.native());
      if (compiled && absl::StrContains(path.filename().native(), ".so")) {
        libraries = true;
      } else {
        build_products |= compiled || source::IsNativeSource(path.native()) ||
                          ((info.st_mode & S_IXUSR) != 0 && IsProgram(path));
      }
    }
  }

  static bool IsProgram(const fs::path& path) {
    const absl::StatusOr<Fd> file = OpenFile(path, O_RDONLY);
    return file.ok() && ReadAt(file->get(), 0, 4).value_or("") == "\177ELF";
  }
};

// Gives each file that equals the checkout's the time that it has there, so that tools which look
// at times find nothing to do. Returns whether a native source is not the checkout's.
bool MatchTimes(const source::Snapshot& checkout, const fs::path& tree) {
  bool natives_differ = false;
  for (const v1::Manifest::Entry& entry : checkout.manifest.entries()) {
    if (!entry.has_hash()) continue;
    const fs::path theirs = checkout.root / entry.path(), ours = tree / entry.path();
    struct stat info = {};
    if (HaveSameContent(theirs, ours) && stat(theirs.c_str(), &info) == 0) {
      const timespec times[] = {info.st_atim, info.st_mtim};
      utimensat(AT_FDCWD, ours.c_str(), times, AT_SYMLINK_NOFOLLOW);
    } else {
      natives_differ |= source::IsNativeSource(entry.path()) && PathExists(ours);
    }
  }
  return natives_differ;
}

// A run's results must be made where the agent will look for them.
bool IsCollectedFrom(const v1::Command& command, const fs::path& path) {
  return std::ranges::any_of(command.collect(), [&](const std::string& pattern) {
    fs::path glob = fs::path(command.start_in()) / pattern;
    while (!glob.empty() &&
           (glob.filename() == "**" || !Glob(glob.native()).Matches(path.native())))
      glob = glob.parent_path();
    return !glob.empty();
  });
}

// A link that leads out of the checkout must not lead elsewhere from the tree.
void CopyLink(const fs::path& from, const fs::path& tree, const std::string& path) {
  std::error_code ignored;
  const fs::path target = fs::weakly_canonical(from / path, ignored);
  fs::create_symlink(LiesIn(target, from) ? tree / target.lexically_relative(from) : target,
                     tree / path, ignored);
}

absl::Status MountOrLink(const std::string& path, disk::OwnCode& own) {
  const fs::path from = fs::path(own.checkout()) / path, to = fs::path(own.tree()) / path;
  own.add_lent(path);
  if (!own.mounted()) {
    return symlink(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : ErrnoError(to.native());
  }
  own.add_mounts(path);
  std::error_code ignored;
  return fs::is_directory(from, ignored) ? MakeFolders(to) : ReplaceFile(to, "");
}

std::string DescribeUnlent(const std::vector<std::string>& built,
                           const std::vector<std::string>& large, const fs::path& from) {
  std::vector<std::string> lines;
  if (!built.empty()) {
    lines.push_back("it did not get " + source::NameSome(built) +
                    " from your folder, since each side must build its own");
  }
  if (!large.empty()) {
    lines.push_back(absl::StrCat(
        "it did not get ", source::NameSome(large),
        " from your folder, for lack of room for a copy; share yours with ", "`links: {",
        Printable(large[0]), ": ", Printable((from / large[0]).native()), "}`"));
  }
  return absl::StrJoin(lines, "; ");
}

}  // namespace

absl::StatusOr<std::string> LendIgnoredFiles(const v1::TaskSpec& spec,
                                             const source::CommandWords& words,
                                             disk::OwnCode& own) {
  const fs::path from = own.checkout(), tree = own.tree();
  // The agent's own folder may lie in the checkout.
  const fs::path state = fs::path(own.workspace()).parent_path().parent_path();
  ASSIGN_OR_RETURN(
      const source::Snapshot checkout,
      source::ListSource(from, {[&](const std::string& path) { return path == state; }}));
  if (MatchTimes(checkout, tree)) own.set_natives_differ(true);
  const bool builds = words.Builds();
  std::vector<std::string> built, large;
  Room left = kInAll;
  for (const std::string& path : checkout.left_behind) {
    if (source::IsToolCache(path) || PathExists(tree / path) || LiesIn(state, from / path) ||
        IsCollectedFrom(spec.command(), path) || !MakeParentsInside(tree, path).ok()) {
      continue;
    }
    if (std::error_code ignored; fs::is_symlink(from / path, ignored)) {
      own.add_lent(path);
      CopyLink(from, tree, path);
      continue;
    }
    if (source::IsEnvironmentFolder(from / path)) {
      if (!spec.command().image().empty()) continue;  // It is of the host's Python.
      // Through a link the command would install into the user's own.
      if (own.mounted() || !words.InstallsPackages()) RETURN_IF_ERROR(MountOrLink(path, own));
      continue;
    }
    const bool can_mount = own.mounted() && own.mounts_size() < kMostMounts;
    Contents contents;
    contents.Add(from / path, can_mount ? 5 * kSmall.files : left.files);
    // Loaders read a library, and linkers replace one, so nothing writes through a link to it.
    const bool is_library = contents.libraries && contents.files == 1;
    if ((contents.build_products && (builds || own.natives_differ())) ||
        (contents.libraries && own.natives_differ())) {
      built.push_back(path);
    } else if (contents.FitsIn(left) && (contents.FitsIn(kSmall) || !(can_mount || is_library))) {
      left = {left.bytes - contents.bytes, left.files - contents.files};
      own.add_lent(path);
      RETURN_IF_ERROR(CopyTree(from / path, tree / path));
    } else if (can_mount || is_library) {
      RETURN_IF_ERROR(MountOrLink(path, own));
    } else {
      large.push_back(path);
    }
  }
  return DescribeUnlent(built, large, from);
}

}  // namespace benchlane::agent
