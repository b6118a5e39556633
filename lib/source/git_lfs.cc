#include "lib/source/git_lfs.h"

#include "lib/base/status.h"
#include "lib/base/text.h"

namespace benchlane::source {

bool IsLfsPointer(const fs::path& file) {
  std::error_code ignored;
  // The specification keeps a pointer under 1024 bytes.
  return fs::is_regular_file(fs::symlink_status(file, ignored)) && FileSize(file) < 1024 &&
         ReadFile(file, 1024).value_or("").starts_with("version https://git-lfs.github.com/spec/");
}

absl::StatusOr<std::vector<std::string>> PointersToFill(const fs::path& working,
                                                        const fs::path& exported,
                                                        const std::vector<std::string>& files) {
  std::vector<std::string> whole, gone;
  bool has_pointers = false;
  for (const std::string& file : files) {
    const bool is_pointer = IsLfsPointer(working / file),
               was_pointer = IsLfsPointer(exported / file);
    if (is_pointer && !was_pointer) {
      return Invalid(Quoted(file), " is a pointer of Git LFS in your folder, and a whole file at ",
                     "the other commit; run git lfs pull");
    }
    has_pointers |= is_pointer;
    if (was_pointer && !is_pointer) (PathExists(working / file) ? whole : gone).push_back(file);
  }
  if (!has_pointers || !whole.empty()) whole.insert(whole.end(), gone.begin(), gone.end());
  return whole;
}

}  // namespace benchlane::source
