#include "lib/source/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "lib/base/hash.h"
#include "lib/base/status.h"
#include "lib/secrets/files.h"
#include "lib/source/listing.h"
#include "lib/source/manifest.h"

namespace benchlane::source {
namespace {

// Gives each file that has not changed since `earlier` its hash.
void RecallHashes(const disk::SnapshotMemo& earlier, Snapshot& snapshot) {
  google::protobuf::Arena arena;
  v1::Manifest& before = *google::protobuf::Arena::CreateMessage<v1::Manifest>(&arena);
  if (!before.ParseFromString(earlier.manifest())) return;
  const int count =
      std::min({before.entries_size(), earlier.inodes_size(), earlier.modified_ns_size(),
                earlier.changed_ns_size(), earlier.screened_size()});
  absl::flat_hash_map<absl::string_view, int> position(count);
  for (int i = 0; i < count; ++i) position[before.entries(i).path()] = i;
  const auto stamp = [](const disk::SnapshotMemo& memo, int i) {
    return std::tuple(memo.inodes(i), memo.modified_ns(i), memo.changed_ns(i));
  };
  for (int i = 0; i < snapshot.manifest.entries_size(); ++i) {
    v1::Manifest::Entry& entry = *snapshot.manifest.mutable_entries(i);
    const auto found = position.find(entry.path());
    if (!entry.has_hash() || found == position.end() || snapshot.memo.changed_ns(i) == 0) continue;
    const v1::Manifest::Entry& old = before.entries(found->second);
    if (stamp(earlier, found->second) == stamp(snapshot.memo, i) && old.size() == entry.size() &&
        IsSha256(old.hash()) && (earlier.screened(found->second) || !snapshot.memo.screened(i))) {
      entry.set_hash(old.hash());
    }
  }
}

// A file that only grows, as a log does, is whole at any length.
bool WasRewritten(const struct stat& before, const struct stat& after) {
#ifdef __APPLE__
  const timespec times[] = {before.st_mtimespec, after.st_mtimespec};
#else
  const timespec times[] = {before.st_mtim, after.st_mtim};
#endif
  return after.st_size <= before.st_size &&
         (times[0].tv_sec != times[1].tv_sec || times[0].tv_nsec != times[1].tv_nsec);
}

// Sets the hash and size of the open file, and gives `sink` its bytes. `start` is its beginning, as
// it was screened.
absl::Status HashFile(int file, int64_t size, const std::string& start, const ByteSink& sink,
                      v1::Manifest::Entry& entry) {
  Sha256 hash;
  int64_t done = 0;
  for (std::string piece = start; !piece.empty();) {
    hash.Add(piece);
    RETURN_IF_ERROR(sink(piece));
    done += std::ssize(piece);
    if (done >= size) break;
    ASSIGN_OR_RETURN(piece, ReadAt(file, done, std::min<int64_t>(size - done, kChunkBytes)));
  }
  entry.set_hash(hash.Finish());
  entry.set_size(done);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<bool> ReadEntry(Snapshot& snapshot, int index, const ByteSink& sink) {
  v1::Manifest::Entry& entry = *snapshot.manifest.mutable_entries(index);
  const Snapshot::Screening screening = snapshot.screening[index];
  const std::string hash_before = entry.hash();
  const std::string path = snapshot.root / entry.path();
  const Fd file(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file.valid() && !HasVanished(errno)) return ErrnoError(path);
  struct stat before = {}, after = {};
  if (!file.valid() || fstat(file.get(), &before) != 0 || !S_ISREG(before.st_mode)) {
    entry.clear_kind();
  } else {
    static_assert(secrets::kMaxSearchedBytes <= kChunkBytes);
    const absl::StatusOr<std::string> start =
        ReadAt(file.get(), 0, std::min<int64_t>(before.st_size, kChunkBytes));
    RETURN_IF_ERROR(Annotate(start.status(), path));
    const bool searched =
        screening == Snapshot::Screening::kNeeded && before.st_size <= secrets::kMaxSearchedBytes;
    if (const auto seen =
            searched ? secrets::FindCredentialInFile(entry.path(), *start) : std::nullopt) {
      snapshot.withheld.push_back(
          {entry.path(), Withheld::Kind::kCredential,
           absl::StrCat("line ", seen->LineIn(*start), " has ", seen->what)});
      entry.clear_kind();
      return false;
    }
    RETURN_IF_ERROR(HashFile(file.get(), before.st_size, *start, sink, entry));
    fstat(file.get(), &after);
  }
  if (!entry.has_hash() || (!hash_before.empty() && entry.hash() != hash_before)) {
    snapshot.memo.set_changed_ns(index, 0);
    // Git was asked before this happened.
    if (screening == Snapshot::Screening::kTracked && !snapshot.source.commit().empty()) {
      snapshot.source.set_dirty(true);
    }
  }
  if (!entry.has_hash() || !WasRewritten(before, after)) return entry.has_hash();
  return absl::AbortedError(path + " keeps changing while it is read; list it in .benchlaneignore");
}

void Seal(Snapshot& snapshot) {
  auto& entries = *snapshot.manifest.mutable_entries();
  disk::SnapshotMemo& memo = snapshot.memo;
  int kept = 0;
  const auto each_list = [&](const auto& change) {
    change(*memo.mutable_inodes());
    change(*memo.mutable_modified_ns());
    change(*memo.mutable_changed_ns());
    change(*memo.mutable_screened());
  };
  for (int i = 0; i < entries.size(); ++i) {
    if (entries[i].kind_case() == v1::Manifest::Entry::KIND_NOT_SET) continue;
    entries.SwapElements(kept, i);
    each_list([&](auto& list) { list[kept] = list[i]; });
    snapshot.screening[kept++] = snapshot.screening[i];
  }
  entries.DeleteSubrange(kept, entries.size() - kept);
  each_list([&](auto& list) { list.Truncate(kept); });
  snapshot.screening.resize(kept);
  snapshot.manifest_bytes = snapshot.manifest.SerializeAsString();
  snapshot.source.set_manifest(Sha256Hex(snapshot.manifest_bytes));
}

absl::StatusOr<Snapshot> TakeSnapshot(const fs::path& root, const SnapshotOptions& options,
                                      const disk::SnapshotMemo& earlier) {
  ASSIGN_OR_RETURN(Snapshot snapshot, ListSource(root, options));
  RETURN_IF_ERROR(CheckSourceSize(snapshot.manifest));
  RecallHashes(earlier, snapshot);
  const auto discard = [](absl::string_view) { return absl::OkStatus(); };
  for (int i = 0; i < snapshot.manifest.entries_size(); ++i) {
    const v1::Manifest::Entry& entry = snapshot.manifest.entries(i);
    if (entry.has_hash() && entry.hash().empty()) {
      RETURN_IF_ERROR(ReadEntry(snapshot, i, discard).status());
    }
  }
  std::ranges::sort(snapshot.withheld, {}, &Withheld::path);
  Seal(snapshot);
  return snapshot;
}

}  // namespace benchlane::source
