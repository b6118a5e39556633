#include "server/storage/removal.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "db/deletion.h"
#include "db/imports.h"
#include "db/inquiries.h"
#include "db/jobs.h"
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

void PruneRows(db::Connection& db, int64_t finished_by, v1::PruneResponse& response) {
  std::set<std::string> workspaces;
  for (const int64_t id : db::ListPrunableJobs(db, finished_by)) {
    response.set_jobs(response.jobs() + 1);
    response.set_bytes(response.bytes() + db::PruneJob(db, id));
    workspaces.merge(db::WorkspacesOfJob(db, id));
  }
  db::PurgeUnusedWorkspaces(db, std::move(workspaces));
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
  const std::unique_lock only_user(data.blob_mutex());
  std::set<std::string> old_blobs;
  if (unknown) {
    ASSIGN_OR_RETURN(old_blobs, ListBlobsWrittenBy(data.blobs(), finished_by));
  }
  v1::PruneResponse response;
  Sweep sweep;
  const auto plan = [&](db::Connection& db) { return PlanSweep(data, db, finished_by); };
  // A dry run is the real thing, undone.
  const absl::Status marked = data.database().Write([&](db::Connection& db) {
    PruneRows(db, finished_by, response);
    if (unknown) {
      for (const db::LooseFile& file : db::ListLooseFiles(db, INT64_MAX))
        old_blobs.erase(file.name);
      for (const std::string& hash : old_blobs) {
        db::AddLooseFile(db, {db::LooseFile::kBlob, hash, finished_by});
      }
    }
    if (dry_run) sweep = plan(db);
    return dry_run ? absl::CancelledError() : absl::OkStatus();
  });
  if (!absl::IsCancelled(marked)) RETURN_IF_ERROR(marked);
  if (!dry_run) {
    if (response.jobs() > 0) {
      LogInfo("prune: ", Count(response.jobs(), "job"), ", with ", FormatBytes(response.bytes()),
              " of logs and artifacts in the database");
    }
    ASSIGN_OR_RETURN(sweep, data.database().Get(plan));
    RETURN_IF_ERROR(CarryOut(data, sweep, "prune"));
    if (response.jobs() > 0) data.database().EraseDeleted();
  }
  AddSweep(sweep, response);
  return response;
}

absl::StatusOr<v1::DeleteResponse> DeleteJob(DataFolder& data, const v1::Token& caller,
                                             int64_t job_id, int64_t now) {
  const std::unique_lock only_user(data.blob_mutex());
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
  ASSIGN_OR_RETURN(const Sweep sweep, data.database().Get([&](db::Connection& db) {
    if (const std::string shared = DescribeSharedFiles(data.blobs(), db, sources);
        !shared.empty()) {
      response.add_remains(shared);
    }
    return PlanSweep(data, db, /*uploaded_by=*/0, sources);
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
