#include "server/storage/sweep.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/storage/sources.h"

namespace benchlane::server {
namespace {

using Hashes = absl::flat_hash_set<std::string>;
using Sources = std::map<std::string, db::SourceUsers>;

void PlanSpools(DataFolder& data, db::Connection& db, const std::vector<db::LooseFile>& loose,
                Sweep& sweep) {
  Hashes of_deleted_tasks;
  for (const db::LooseFile& file : loose) {
    if (file.kind == db::LooseFile::kSpool) of_deleted_tasks.insert(file.name);
  }
  for (const std::string& name : NamesIn(data.spool())) {
    int64_t task_id = 0;
    if (!of_deleted_tasks.contains(name) &&
        !(absl::SimpleAtoi(name, &task_id) && db::IsSpoolSpent(db, task_id))) {
      continue;
    }
    const fs::path& folder = sweep.spools.emplace_back(data.spool() / name);
    for (const std::string& file : NamesIn(folder)) {
      ++sweep.files;
      sweep.bytes += FileSize(folder / file);
    }
  }
}

// Takes what is in use out of each set. Returns who has a file list that cannot be read.
db::SourceUsers SpareWhatIsUsed(const BlobStore& blobs, db::Connection& db, const Sources& sources,
                                const std::vector<Hashes*>& sets) {
  const auto spare = [&](const std::string& hash) {
    for (Hashes* set : sets) set->erase(hash);
  };
  db::ForEachOutputBlob(db, spare);
  db::SourceUsers unreadable;
  for (const auto& [hash, users] : sources) {
    spare(hash);
    if (const absl::StatusOr<v1::Manifest> manifest = ReadManifest(blobs, hash); manifest.ok()) {
      for (const v1::Manifest::Entry& entry : manifest->entries()) spare(entry.hash());
      continue;
    }
    unreadable.Add(users);
  }
  return unreadable;
}

}  // namespace

std::string NameUsers(const db::SourceUsers& users) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> names;
  for (const std::string& name : users.schedules) names.push_back("the schedule " + Quoted(name));
  for (const int64_t id : std::set(users.jobs.begin(), users.jobs.end()))
    names.push_back(absl::StrCat("job ", id));
  if (names.size() > kMostNamed + 1) {
    names[kMostNamed] = absl::StrCat(names.size() - kMostNamed, " more");
    names.resize(kMostNamed + 1);
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

Sweep PlanSweep(DataFolder& data, db::Connection& db, int64_t uploaded_by,
                const std::set<std::string>& at_any_cost) {
  const BlobStore& blobs = data.blobs();
  const std::vector<db::LooseFile> loose = db::ListLooseFiles(db, uploaded_by);
  Sweep sweep;
  PlanSpools(data, db, loose, sweep);
  if (loose.empty()) return sweep;

  const auto may_wait = [&](const db::LooseFile& file) {
    return file.kind == db::LooseFile::kManifest ? !at_any_cost.contains(file.name)
                                                 : file.uploaded_at != 0;
  };
  const Sources sources = db::ListSourcesInUse(db);
  // Those that go in any case, those that may wait, and which of them are manifests.
  Hashes certain, doubtful, manifests;
  int unreadable_lists = 0;
  for (const db::LooseFile& file : loose) {
    if (file.kind == db::LooseFile::kSpool || sources.contains(file.name)) continue;
    Hashes& set = may_wait(file) ? doubtful : certain;
    set.insert(file.name);
    if (file.kind != db::LooseFile::kManifest) continue;
    manifests.insert(file.name);
    const absl::StatusOr<v1::Manifest> manifest = ReadManifest(blobs, file.name);
    if (!manifest.ok()) {
      unreadable_lists += blobs.Has(file.name) ? 1 : 0;
      continue;
    }
    for (const v1::Manifest::Entry& entry : manifest->entries()) set.insert(entry.hash());
  }
  if (unreadable_lists > 0) {
    sweep.remains.push_back(absl::StrCat("files of ", Count(unreadable_lists, "source"),
                                         " may remain, since the list of them is damaged"));
  }
  const std::string unreadable =
      NameUsers(SpareWhatIsUsed(blobs, db, sources, {&certain, &doubtful}));
  if (unreadable.empty()) {
    certain.merge(doubtful);
  } else if (!doubtful.empty()) {
    sweep.remains.push_back(
        absl::StrCat("source files are kept for now: the file list of ", unreadable,
                     " is damaged or missing, and they may be on it; submit that folder again, or "
                     "prune or delete that"));
  }
  for (const db::LooseFile& file : loose) {
    if (unreadable.empty() || !may_wait(file)) sweep.settled.push_back(file);
  }
  for (const std::string& hash : certain) {
    sweep.takes_sources |= manifests.contains(hash);
    if (!blobs.Has(hash)) continue;
    sweep.blobs.push_back(hash);
    ++sweep.files;
    sweep.bytes += FileSize(blobs.PathOf(hash));
  }
  std::partition(sweep.blobs.begin(), sweep.blobs.end(),
                 [&](const auto& hash) { return !manifests.contains(hash); });
  return sweep;
}

absl::Status CarryOut(DataFolder& data, const Sweep& sweep, absl::string_view cause) {
  if (sweep.files > 0) {
    LogInfo(cause, ": removing ", Count(sweep.files, "file"), " (", FormatBytes(sweep.bytes),
            "), of which ", std::ssize(sweep.blobs),
            " from the blob store and the rest from the spool");
  }
  for (const std::string& text : sweep.remains) LogWarning(cause, ": ", text);
  for (const std::string& hash : sweep.blobs) RETURN_IF_ERROR(data.blobs().Remove(hash));
  for (const fs::path& folder : sweep.spools) RETURN_IF_ERROR(RemoveTree(folder));
  RETURN_IF_ERROR(data.database().Write([&](db::Connection& db) {
    for (const db::LooseFile& file : sweep.settled) db::ForgetLooseFile(db, file);
    if (sweep.takes_sources) db::NotePurge(db);
    return absl::OkStatus();
  }));
  return data.RecountPurges();
}

}  // namespace benchlane::server
