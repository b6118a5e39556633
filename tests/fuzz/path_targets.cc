// What decides which files travel, and where they land.

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "lib/base/file.h"
#include "lib/base/glob.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/source/ignore.h"
#include "lib/source/manifest.h"
#include "tests/fuzz/targets.h"

namespace benchlane::fuzz {

void FuzzManifest(absl::string_view input) {
  const absl::StatusOr<v1::Manifest> manifest = source::ParseManifest(std::string(input));
  if (!manifest.ok()) return CHECK(IsUtf8(manifest.status().message()));
  std::set<fs::path> folders = {"/root"};
  std::set<fs::path> taken = folders;
  int64_t bytes = 0;
  for (const v1::Manifest::Entry& entry : manifest->entries()) {
    const fs::path path = (fs::path("/root") / entry.path().c_str()).lexically_normal();
    CHECK(path.native() == "/root/" + entry.path());
    CHECK(folders.contains(path.parent_path()) && taken.insert(path).second);
    CHECK(entry.folder() || !entry.link_target().empty() || IsSha256(entry.hash()));
    CHECK(entry.size() >= 0 && (bytes += entry.size()) <= kMaxSourceBytes);
    if (entry.folder()) folders.insert(path);
  }
}

void FuzzGlob(absl::string_view input) {
  const auto [path, pattern] = FirstLineAndRest(input);
  if (!IsPlainPath(path)) return;
  if (Glob(pattern).Matches(path) && !absl::StrContains(pattern, "**") &&
      !absl::StrContains(pattern, '\0')) {
    CHECK(std::ranges::count(path, '/') <= std::ranges::count(pattern, '/'));
  }
  const std::string escaped =
      absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  CHECK(Glob(escaped).Matches(path) && !Glob(escaped).Matches(path + "x"));
  CHECK(Glob("**/" + escaped).Matches("a/b/" + path) && Glob("**").Matches(path));
}

void FuzzIgnore(absl::string_view input) {
  const std::pair<std::string, std::string> parts = FirstLineAndRest(input);
  const std::string& path = parts.first;
  const std::string& text = parts.second;
  if (!IsPlainPath(path)) return;
  const auto ignores = [](const std::string& folder, const std::string& patterns,
                          const std::string& file) {
    source::IgnoreRules rules;
    rules.Add(folder, patterns);
    return rules.Ignores(file, /*is_folder=*/false);
  };
  const bool ignored = ignores("", text, path);
  CHECK(ignores("sub/", text, "sub/" + path) == ignored);
  CHECK(!ignores("sub/", text, "other/" + path));
  CHECK(ignores("", absl::StrReplaceAll(text, {{"\n", "\r\n"}}), path) == ignored);
  CHECK(!ignores("", text + "\n!*", path));
}

}  // namespace benchlane::fuzz
