#include "agent/tasks/tree_seal.h"

#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace benchlane::agent {
namespace {

std::string SizeAndTime(const struct stat& info) {
  return absl::StrCat(info.st_size, "@", info.st_mtim.tv_sec, ".", info.st_mtim.tv_nsec);
}

void AddToSeal(const fs::path& tree, const std::string& prefix, std::string& seal) {
  for (const std::string& name : NamesIn(tree / prefix)) {
    const std::string path = prefix + name;
    struct stat info = {};
    if (name == "__pycache__" || name == ".git" || lstat((tree / path).c_str(), &info) != 0)
      continue;
    if (S_ISDIR(info.st_mode)) AddToSeal(tree, path + "/", seal);
    if (S_ISREG(info.st_mode)) seal += absl::StrCat(SizeAndTime(info), " ", path) + '\0';
  }
}

}  // namespace

std::string SealTree(const fs::path& tree) {
  std::string seal;
  AddToSeal(tree, "", seal);
  return seal;
}

std::string FindBreak(const fs::path& tree, absl::string_view seal) {
  for (const absl::string_view line : absl::StrSplit(seal, '\0', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> file = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    struct stat info = {};
    if (lstat((tree / file.second).c_str(), &info) != 0 || SizeAndTime(info) != file.first) {
      return file.second;
    }
  }
  return "";
}

}  // namespace benchlane::agent
