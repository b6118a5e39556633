#include "server/storage/removal.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "db/deletion.h"
#include "db/imports.h"
#include "db/inquiries.h"
#include "db/jobs.h"
#include "db/outputs.h"
#include "db/remarks.h"
#include "db/tokens.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "lib/secrets/files.h"
#include "server/coordinator/owner.h"
#include "server/storage/sources.h"
#include "server/storage/sweep.h"

namespace benchlane::server {
namespace {

// What a prune takes from the database.
struct Prunable {
  std::set<int64_t> jobs;
  std::set<int64_t> tasks;
  int64_t bytes = 0;
  // Those that no other job needs, as of that run.
  std::set<std::string> workspaces;
  int64_t last_run = 0;
};

Prunable FindPrunable(db::Connection& db, int64_t finished_by) {
  Prunable found;
  for (const int64_t id : db::ListHalfPrunedTasks(db)) found.tasks.insert(id);
  for (const int64_t id : db::ListPrunableJobs(db, finished_by)) {
    found.jobs.insert(id);
    for (const int64_t task_id : db::TasksOfJob(db, id)) found.tasks.insert(task_id);
    found.workspaces.merge(db::WorkspacesOfJob(db, id));
  }
  for (const int64_t id : found.tasks) found.bytes += db::SizeOfSmallOutputs(db, id);
  found.last_run = db::SpareUsedWorkspaces(db, found.workspaces, found.jobs);
  return found;
}

// In this order, so that the next prune finds whatever a crash leaves undone.
absl::Status PruneRows(db::Database& database, const Prunable& prunable) {
  RETURN_IF_ERROR(
      database.WriteEach(prunable.workspaces, [&](db::Connection& db, const std::string& key) {
        std::set<std::string> keys = {key};
        db::SpareUsedWorkspaces(db, keys, {}, prunable.last_run);
        db::PurgeWorkspaces(db, keys);
      }));
  RETURN_IF_ERROR(database.WriteEach(prunable.jobs, [](db::Connection& db, int64_t id) {
    if (db::TagsOfJob(db, id).empty()) db::MarkJobPruned(db, id);
  }));
  auto task = prunable.tasks.begin();
  return database.WriteInSteps([&](db::Connection& db) {
    if (task == prunable.tasks.end()) return false;
    if (!db::IsTaskPruned(db, *task) || !db::PruneTask(db, *task)) ++task;
    return true;
  });
}

absl::StatusOr<std::set<std::string>> ListBlobsWrittenBy(const BlobStore& blobs, int64_t time_ms) {
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes, blobs.ListHashes());
  std::set<std::string> old;
  for (const std::string& hash : hashes) {
    if (struct stat info = {};
        stat(blobs.PathOf(hash).c_str(), &info) == 0 &&
        absl::ToUnixMillis(absl::TimeFromTimespec(info.st_mtim)) <= time_ms) {
      old.insert(hash);
    }
  }
  return old;
}

// Says which files of the `sources` of a deleted job others have too, or nothing.
std::string DescribeSharedFiles(const BlobStore& blobs, db::Connection& db,
                                const std::set<std::string>& sources) {
  absl::flat_hash_map<std::string, std::string> paths;
  for (const std::string& hash : sources) {
    const v1::Manifest manifest = ReadManifest(blobs, hash).value_or(v1::Manifest());
    for (const v1::Manifest::Entry& entry : manifest.entries()) {
      if (entry.size() > 0) paths[entry.hash()] = entry.path();
    }
  }
  if (paths.empty()) return "";
  std::set<std::string> shared;
  db::SourceUsers others;
  for (const auto& [hash, users] : db::ListSourcesInUse(db)) {
    const v1::Manifest manifest = ReadManifest(blobs, hash).value_or(v1::Manifest());
    bool shares = false;
    for (const v1::Manifest::Entry& entry : manifest.entries()) {
      if (const auto found = paths.find(entry.hash()); found != paths.end()) {
        shared.insert(found->second);
        shares = true;
      }
    }
    if (shares) others.Add(users);
  }
  if (shared.empty()) return "";
  std::vector<std::string> named(shared.begin(), shared.end());
  std::stable_partition(named.begin(), named.end(), secrets::IsCredentialPath);
  named.resize(std::min<size_t>(named.size(), 5));
  return ToUtf8(absl::StrCat(
      "of its source, ", Count(std::ssize(shared), "file"), " (", absl::StrJoin(named, ", "),
      shared.size() > named.size() ? ", ..." : "", ") must stay for ", NameUsers(others)));
}

absl::StatusOr<v1::Job> FindJobToDelete(db::Connection& db, const v1::Token& caller, int64_t id) {
  const std::optional<v1::Job> job = db::GetJob(db, id);
  if (!job) return NotFound("there is no job ", id);
  RETURN_IF_ERROR(CheckOwner(caller, job->user(), absl::StrCat("job ", id), "delete it"));
  if (job->finished_at_ms() == 0) {
    return Precondition("job ", id, " has not finished; wait for it or cancel it first");
  }
  for (const int64_t inquiry : db::InquiriesOfJob(db, *job)) {
    if (std::ranges::count(db::OpenInquiries(db), inquiry) == 0) continue;
    return Precondition("inquiry ", inquiry, " is still using job ", id,
                        "; wait for it or cancel it first");
  }
  return *job;
}

template <typename Response>
void AddSweep(const Sweep& sweep, Response& response) {
  response.set_files(sweep.files);
  response.set_bytes(response.bytes() + sweep.bytes);
  for (const std::string& text : sweep.remains) response.add_remains(text);
}

}  // namespace

absl::StatusOr<v1::PruneResponse> Prune(DataFolder& data, int64_t finished_by, bool dry_run,
                                        bool unknown) {
  const Sweeping sweeping(data);
  db::Database& database = data.database();
  ASSIGN_OR_RETURN(const Prunable prunable,
                   database.Get([&](db::Connection& db) { return FindPrunable(db, finished_by); }));
  SweepScope scope{finished_by};
  if (unknown) {
    ASSIGN_OR_RETURN(std::set<std::string> old, ListBlobsWrittenBy(data.blobs(), finished_by));
    RETURN_IF_ERROR(database.Read([&](db::Connection& db) {
      for (const db::LooseFile& file : db::ListLooseFiles(db, INT64_MAX)) old.erase(file.name);
      return absl::OkStatus();
    }));
    for (const std::string& hash : old)
      scope.loose.push_back({db::LooseFile::kBlob, hash, finished_by});
  }
  if (dry_run) {
    scope.pruned_jobs = prunable.jobs;
    scope.pruned_tasks = prunable.tasks;
  } else {
    RETURN_IF_ERROR(PruneRows(database, prunable));
  }
  ASSIGN_OR_RETURN(Sweep sweep,
                   database.Get([&](db::Connection& db) { return PlanSweep(data, db, scope); }));
  if (!dry_run) {
    if (!prunable.jobs.empty()) {
      LogInfo("prune: ", Count(std::ssize(prunable.jobs), "job"), ", with ",
              FormatBytes(prunable.bytes), " of logs and artifacts in the database");
    }
    RETURN_IF_ERROR(CarryOut(data, sweep, "prune"));
    if (!prunable.jobs.empty() || !prunable.tasks.empty()) database.EraseDeleted();
  }
  v1::PruneResponse response;
  response.set_jobs(std::ssize(prunable.jobs));
  response.set_bytes(prunable.bytes);
  AddSweep(sweep, response);
  return response;
}

absl::StatusOr<v1::DeleteResponse> DeleteJob(DataFolder& data, const v1::Token& caller,
                                             int64_t job_id, int64_t now) {
  const Sweeping sweeping(data);
  v1::DeleteResponse response;
  std::set<std::string> sources;
  std::string detail;
  RETURN_IF_ERROR(data.database().Write([&](db::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Job job, FindJobToDelete(db, caller, job_id));
    sources = {job.source().manifest(), job.baseline().manifest()};
    sources.erase("");
    response.set_points(db::CountPointsOfJob(db, job_id));
    if (const std::vector<int64_t> children = db::ChildrenOfJob(db, job_id); !children.empty()) {
      const bool retried = std::ranges::any_of(children, [&](int64_t id) {
        return db::GetJob(db, id).value_or(v1::Job()).origin_kind() == v1::ORIGIN_RETRY;
      });
      response.add_remains(
          absl::StrCat("its name and job file are also in ", NameUsers({children}),
                       retried ? "; a retry no longer has the cases that it took over" : ""));
    }
    db::DeleteJob(db, job);
    detail =
        absl::StrCat("job ", job_id, " of ", job.user(), ", ", Count(response.points(), "point"));
    db::RecordEvent(db, now, caller.name(), "delete", detail);
    return absl::OkStatus();
  }));
  LogInfo("delete: ", detail, ", by ", caller.name());
  ASSIGN_OR_RETURN(Sweep sweep, data.database().Get([&](db::Connection& db) {
    if (const std::string shared = DescribeSharedFiles(data.blobs(), db, sources);
        !shared.empty()) {
      response.add_remains(shared);
    }
    return PlanSweep(data, db, {.at_any_cost = sources});
  }));
  const absl::Status swept = CarryOut(data, sweep, "delete");
  if (!data.database().EraseDeleted()) {
    response.add_remains(
        "its rows leave the database's files when a long read, such as a backup, has ended");
  }
  RETURN_IF_ERROR(Annotate(swept, "the job is deleted, but its files wait for the next prune"));
  AddSweep(sweep, response);
  return response;
}

}  // namespace benchlane::server
