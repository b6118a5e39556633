#include "client/link/memos.h"

#include <algorithm>

#include "client/link/home.h"
#include "lib/base/hash.h"

namespace benchlane::client {
namespace {

constexpr size_t kMostMemos = 50;

void DropOldestMemos(const fs::path& memos) {
  const std::vector<std::string> names = NamesIn(memos);
  if (names.size() <= kMostMemos) return;
  std::error_code ignored;
  const auto written = [&](const std::string& name) {
    return fs::last_write_time(memos / name, ignored);
  };
  fs::remove(memos / std::ranges::min(names, {}, written), ignored);
}

}  // namespace

disk::SnapshotMemo RecallSnapshot(const fs::path& folder) {
  const absl::StatusOr<Home> home = FindHome();
  disk::SnapshotMemo memo;
  if (!home.ok()) return memo;
  const fs::path file = home->memos / Sha256Hex(folder.native());
  if (!memo.ParseFromString(ReadFile(file).value_or(""))) memo.Clear();
  return memo;
}

void RememberSnapshot(const fs::path& folder, source::Snapshot snapshot) {
  const absl::StatusOr<Home> home = FindHome();
  if (!home.ok() || !MakeFolders(home->memos, 0700).ok()) return;
  snapshot.memo.set_manifest(std::move(snapshot.manifest_bytes));
  const fs::path file = home->memos / Sha256Hex(folder.native());
  std::error_code ignored;
  fs::remove(file, ignored);  // Renaming over a file makes ext4 write the new one out at once.
  ReplaceFile(file, snapshot.memo.SerializeAsString()).IgnoreError();
  DropOldestMemos(home->memos);
}

}  // namespace benchlane::client
