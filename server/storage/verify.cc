#include "server/storage/verify.h"

#include "db/file_uses.h"
#include "db/outputs.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/log/log.h"
#include "server/storage/output_reader.h"
#include "server/storage/sources.h"
#include "server/storage/sweep.h"

namespace benchlane::server {
namespace {

// So that the outcome fits in one message.
constexpr int kMostFaults = 1000;
constexpr int kMostJobsOfAFault = 20;
constexpr int kMostJobs = 100'000;

std::string FileOfBlob(const std::string& hash) {
  return ToUtf8(absl::StrCat("blobs/", hash.substr(0, 2), "/", hash));
}

}  // namespace

absl::StatusOr<bool> Inspector::CheckBlob(const std::string& hash, const ByteSink& alive) {
  const int64_t size = FileSize(blobs_.PathOf(hash));
  absl::Status stop;
  const absl::Status read =
      blobs_.Read(hash, [&](absl::string_view piece) { return stop = alive(piece); });
  RETURN_IF_ERROR(stop);
  if (absl::IsNotFound(read) && !blobs_.Has(hash)) return false;  // A prune may have taken it.
  inspection_.set_files(inspection_.files() + 1);
  inspection_.set_bytes(inspection_.bytes() + size);
  unclaimed_[hash] = size;
  if (!read.ok()) damaged_.insert(hash);
  return read.ok();
}

void Inspector::AddFault(const std::string& file, const std::string& text,
                         const std::vector<int64_t>& jobs) {
  inspection_.set_fault_count(inspection_.fault_count() + 1);
  jobs_.insert(jobs.begin(), jobs.end());
  if (inspection_.faults_size() == kMostFaults) return;
  v1::Inspection::Fault& fault = *inspection_.add_faults();
  fault.set_file(file);
  fault.set_text(Shorten(text, 1000));
  fault.mutable_job_ids()->Assign(jobs.begin(),
                                  jobs.begin() + std::min<size_t>(jobs.size(), kMostJobsOfAFault));
}

bool Inspector::CheckUse(const std::string& hash, const std::vector<int64_t>& jobs,
                         absl::FunctionRef<std::string()> what) {
  const bool there = unclaimed_.erase(hash) != 0 || blobs_.Has(hash);
  if (there && !damaged_.contains(hash)) return true;
  AddFault(FileOfBlob(hash), what() + (there ? " is damaged" : " is missing"), jobs);
  return false;
}

void Inspector::CheckUses(db::Connection& db) {
  db::ForEachOutput(db, [&](int64_t job_id, int64_t run_id, const db::Output& output) {
    const auto what = [&] { return NameOutput(run_id, output.name); };
    if (!output.content) {
      CheckUse(output.hash, {job_id}, what);
    } else if (Sha256Hex(*output.content) != output.hash) {
      AddFault(DataFolder::kDatabaseName, what() + " is damaged", {job_id});
    }
  });
  for (const auto& source : db::ListSourcesInUse(db)) {
    const db::SourceUsers& users = source.second;
    const std::string whose = " of " + NameUsers(users);
    if (!CheckUse(source.first, users.jobs, [&] { return "the list of source files" + whose; })) {
      continue;
    }
    const v1::Manifest manifest = ReadManifest(blobs_, source.first).value_or(v1::Manifest());
    for (const v1::Manifest::Entry& entry : manifest.entries()) {
      if (!entry.has_hash()) continue;
      CheckUse(entry.hash(), users.jobs,
               [&] { return "the source file " + Quoted(entry.path()) + whose; });
    }
  }
  for (const db::LooseFile& file : db::ListLooseFiles(db, INT64_MAX)) {
    if (!damaged_.contains(file.name)) unclaimed_.erase(file.name);
  }
  if (db.error().ok()) {
    inspection_.set_unknown_files(std::ssize(unclaimed_));
    for (const auto& [hash, size] : unclaimed_) {
      inspection_.set_unknown_bytes(inspection_.unknown_bytes() + size);
    }
  }
  // Last, since an error here would end the reading above.
  for (const std::string& text : db::CheckIntegrity(db)) {
    AddFault(DataFolder::kDatabaseName, "the database is damaged: " + Printable(text), {});
  }
}

void Inspector::CheckDatabase(db::Connection& db) {
  const absl::Status read = db.Transact([&] {
    CheckUses(db);
    return absl::OkStatus();
  });
  if (!read.ok()) BlameDatabase(read);
}

void Inspector::BlameDatabase(const absl::Status& error) {
  AddFault(DataFolder::kDatabaseName,
           absl::StrCat("the database is damaged, and cannot be read whole: ", error.message()),
           {});
}

v1::Inspection Inspector::Conclude() {
  for (const std::string& hash : damaged_) {
    if (!unclaimed_.contains(hash)) continue;
    AddFault(FileOfBlob(hash), "a file that no job is known to use is damaged", {});
  }
  for (const int64_t id : jobs_) {
    if (inspection_.job_ids_size() < kMostJobs) inspection_.add_job_ids(id);
  }
  if (inspection_.fault_count() > 0) {
    LogWarning("found ", Count(inspection_.fault_count(), "thing"), " missing or damaged, in ",
               Count(std::ssize(jobs_), "job"), "; the first: ", inspection_.faults(0).text());
  }
  return std::move(inspection_);
}

absl::Status Verify(DataFolder& data,
                    absl::FunctionRef<absl::Status(const v1::VerifyProgress&)> send) {
  const BlobStore& blobs = data.blobs();
  ASSIGN_OR_RETURN(const std::vector<std::string> hashes, blobs.ListHashes());
  const int64_t database_bytes = FileSize(data.root() / DataFolder::kDatabaseName);
  int64_t total = database_bytes;
  for (const std::string& hash : hashes) total += FileSize(blobs.PathOf(hash));
  v1::VerifyProgress progress;
  progress.set_bytes_total(total);
  absl::Duration due;
  const auto report = [&](int64_t done) {
    if (Monotonic() < due) return absl::OkStatus();
    due = Monotonic() + absl::Milliseconds(100);
    progress.set_bytes_done(done);
    return send(progress);
  };
  Inspector inspector(blobs);
  int64_t done = 0;
  for (const std::string& hash : hashes) {
    const int64_t end = done + FileSize(blobs.PathOf(hash));
    RETURN_IF_ERROR(inspector
                        .CheckBlob(hash,
                                   [&](absl::string_view piece) {
                                     return report(done = std::min(end, done + std::ssize(piece)));
                                   })
                        .status());
    done = end;
  }
  {
    const std::shared_lock keep_blobs(data.removal_mutex());
    // A connection of its own, since the others may have sound pages in their caches.
    ASSIGN_OR_RETURN(const auto db, db::Connection::Open(data.root() / DataFolder::kDatabaseName,
                                                         db::Connection::Mode::kReadOnly));
    inspector.CheckDatabase(*db);
  }
  progress.set_bytes_done(total);
  *progress.mutable_inspection() = inspector.Conclude();
  return send(progress);
}

}  // namespace benchlane::server
