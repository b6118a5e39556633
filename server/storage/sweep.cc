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
                const SweepScope& scope, Sweep& sweep) {
  Hashes of_deleted_tasks;
  for (const db::LooseFile& file : loose) {
    if (file.kind == db::LooseFile::kSpool) of_deleted_tasks.insert(file.name);
  }
  for (const std::string& name : NamesIn(data.spool())) {
    int64_t task_id = 0;
    if (!of_deleted_tasks.contains(name) &&
        !(absl::SimpleAtoi(name, &task_id) &&
          (scope.pruned_tasks.contains(task_id) || db::IsSpoolSpent(db, task_id)))) {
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
                                const SweepScope& scope, const std::vector<Hashes*>& sets) {
  const auto spare = [&](const std::string& hash) {
    for (Hashes* set : sets) set->erase(hash);
  };
  db::ForEachOutputBlob(db, [&](int64_t task_id, const std::string& hash) {
    if (!scope.pruned_tasks.contains(task_id)) spare(hash);
  });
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

// Adds to `loose` the files that the scope's jobs and tasks would let go, and returns the sources
// that would still be in use.
Sources ImaginePruned(db::Connection& db, const SweepScope& scope,
                      std::vector<db::LooseFile>& loose) {
  Sources sources = db::ListSourcesInUse(db);
  for (auto& [hash, users] : sources) {
    if (std::erase_if(users.jobs, [&](int64_t id) { return scope.pruned_jobs.contains(id); }) > 0)
      loose.push_back({db::LooseFile::kManifest, hash});
  }
  std::erase_if(sources, [](const auto& source) {
    return source.second.jobs.empty() && source.second.schedules.empty();
  });
  if (scope.pruned_tasks.empty()) return sources;
  db::ForEachOutputBlob(db, [&](int64_t task_id, const std::string& hash) {
    if (scope.pruned_tasks.contains(task_id)) loose.push_back({db::LooseFile::kBlob, hash});
  });
  return sources;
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

Sweep PlanSweep(DataFolder& data, db::Connection& db, const SweepScope& scope) {
  const BlobStore& blobs = data.blobs();
  std::vector<db::LooseFile> loose = db::ListLooseFiles(db, scope.uploaded_by);
  loose.insert(loose.end(), scope.loose.begin(), scope.loose.end());
  const Sources sources = ImaginePruned(db, scope, loose);
  Sweep sweep;
  PlanSpools(data, db, loose, scope, sweep);
  if (loose.empty()) return sweep;

  const auto may_wait = [&](const db::LooseFile& file) {
    return file.kind == db::LooseFile::kManifest ? !scope.at_any_cost.contains(file.name)
                                                 : file.uploaded_at != 0;
  };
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
      NameUsers(SpareWhatIsUsed(blobs, db, sources, scope, {&certain, &doubtful}));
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

absl::Status CarryOut(DataFolder& data, Sweep& sweep, absl::string_view cause) {
  if (sweep.files > 0) {
    LogInfo(cause, ": removing ", Count(sweep.files, "file"), " (", FormatBytes(sweep.bytes),
            "), of which ", std::ssize(sweep.blobs),
            " from the blob store and the rest from the spool");
  }
  for (const std::string& text : sweep.remains) LogWarning(cause, ": ", text);
  std::vector<std::string> spared;
  for (const std::string& hash : sweep.blobs) {
    ASSIGN_OR_RETURN(const bool removed, data.blobs().Remove(hash));
    if (removed) continue;
    spared.push_back(hash);
    --sweep.files;
    sweep.bytes -= FileSize(data.blobs().PathOf(hash));
  }
  for (const fs::path& folder : sweep.spools) RETURN_IF_ERROR(RemoveTree(folder));
  db::Database& database = data.database();
  // Whoever claimed a blob may never come to use it, so it stays loose.
  RETURN_IF_ERROR(database.WriteEach(spared, [](db::Connection& db, const std::string& hash) {
    db::AddLooseFile(db, {db::LooseFile::kBlob, hash});
  }));
  if (sweep.takes_sources) {
    RETURN_IF_ERROR(database.Write([](db::Connection& db) {
      db::NotePurge(db);
      return absl::OkStatus();
    }));
  }
  RETURN_IF_ERROR(
      database.WriteEach(sweep.settled, [&](db::Connection& db, const db::LooseFile& file) {
        if (!data.blobs().claims().IsClaimed(file.name)) db::ForgetLooseFile(db, file);
      }));
  return data.RecountPurges();
}

}  // namespace benchlane::server
