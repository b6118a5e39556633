#include "agent/supervisor/contained/image_files.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/base/file.h"

namespace benchlane::agent {
namespace {

// The C library's own lookup would load the image's modules.
fs::path HomeInImage(const disk::Container& container) {
  if (!container.image_home().empty()) return container.image_home();
  const std::string& given = container.image_user();
  const std::string user = given.empty() ? "0" : given.substr(0, given.find(':'));
  const std::string users = ReadFile("/etc/passwd", kChunkBytes).value_or("");
  for (const absl::string_view line : absl::StrSplit(users, '\n')) {
    const std::vector<std::string> fields = absl::StrSplit(line, ':');
    if (fields.size() > 5 && (fields[0] == user || fields[2] == user)) return fields[5];
  }
  return "/root";
}

bool HasChanged(const disk::Container& container, const fs::path& path, absl::Time start) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0 || path.filename() == "__pycache__" ||
      std::ranges::any_of(container.mounts(),
                          [&](const auto& mount) { return LiesIn(path, mount.target()); })) {
    return false;
  }
  if (!S_ISDIR(info.st_mode)) return absl::TimeFromTimespec(info.st_ctim) > start;
  return std::ranges::any_of(NamesIn(path), [&](const std::string& name) {
    return HasChanged(container, path / name, start);
  });
}

}  // namespace

void LeadToImagesUserPackages(const disk::Container& container) {
  const fs::path theirs = HomeInImage(container) / ".local/lib";
  // The host's home folder may have been linked over the image's.
  if (std::ranges::any_of(container.mounts(),
                          [&](const auto& mount) { return LiesIn(theirs, mount.target()); })) {
    return;
  }
  for (const std::string& python : NamesIn(theirs)) {
    const fs::path from = fs::path(container.home()) / ".local/lib" / python / "site-packages";
    const fs::path to = theirs / python / "site-packages";
    if (!PathExists(to) || PathExists(from / "zz-image.pth") || !MakeFolders(from).ok()) continue;
    ReplaceFile(from / "zz-image.pth",
                absl::StrCat("import os, site; site.addsitedir(os.fsdecode(b'",
                             absl::CEscape(to.native()), "'))\n"))
        .IgnoreError();
  }
}

std::string FindChangedVolume(const disk::Container& container, absl::Time start) {
  for (const std::string& volume : container.volumes()) {
    if (!LiesIn(volume, "/tmp") && HasChanged(container, volume, start)) return volume;
  }
  return "";
}

}  // namespace benchlane::agent
