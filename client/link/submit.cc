#include "client/link/submit.h"

#include <map>

#include "client/link/console.h"
#include "client/link/home.h"
#include "lib/base/hash.h"
#include "lib/base/process.h"
#include "lib/base/protocol.h"
#include "lib/source/snapshot.h"
#include "lib/spec/job.h"

namespace benchlane::client {
namespace {

template <typename Request>
void StartRequest(const Session& session, Request& request) {
  request.set_request_id(RandomHex(16));
  if (!session.is_private()) return;
  for (const auto& [name, value] : CurrentEnvironment()) {
    v1::Binding& variable = *request.add_environment();
    variable.set_name(name);
    variable.set_value(value);
  }
}

absl::StatusOr<spec::JobOutline> CheckJob(const v1::JobDefinition& definition) {
  return spec::ExpandJob(definition, [](const v1::CaseSpec&) { return absl::OkStatus(); });
}

absl::StatusOr<fs::path> SourceFolder(const v1::JobDefinition& definition,
                                      const spec::JobOutline& outline) {
  const std::string file =
      outline.source_file < 0 ? "" : definition.files(outline.source_file).name();
  const fs::path written = fs::path(file).parent_path() / outline.source;
  std::error_code error;
  const fs::path folder = fs::canonical(written, error);
  if (!error && fs::is_directory(folder, error)) return folder;
  return Invalid(file, file.empty() ? "" : ": ", "the source ", Quoted(written.native()),
                 " is not a folder; it is relative to the job file");
}

// Everyone with a token can read a source, so tokens and the private server's data stay behind.
absl::StatusOr<source::Snapshot> SnapshotWithoutSecrets(const fs::path& folder) {
  const fs::path local = FindHome().value_or(Home()).local;
  return source::TakeSnapshot(folder, [&](const fs::path& path) {
    if (path.extension() != ".access" || !rpc::ReadAccess(path).ok()) return path == local;
    Say("left ", path.lexically_relative(folder).native(), " out of the source: it holds a token");
    return true;
  });
}

// Each blob's file, by hash. The manifest has an empty path.
using BlobPaths = std::map<std::string, fs::path>;

absl::StatusOr<BlobPaths> MissingBlobs(Session& session, const BlobPaths& blobs) {
  BlobPaths missing;
  for (auto next = blobs.begin(); next != blobs.end();) {
    v1::BlobList asked;
    while (next != blobs.end() && asked.hashes_size() < kHashesPerCall) {
      asked.add_hashes((next++)->first);
    }
    ASSIGN_OR_RETURN(const v1::BlobList answer, session.Call(&Api::FindMissingBlobs, asked));
    for (const std::string& hash : answer.hashes()) {
      if (const auto blob = blobs.find(hash); blob != blobs.end()) missing.insert(*blob);
    }
  }
  return missing;
}

// CANCELLED if the stream broke; its own status then says why.
absl::Status WriteBlobs(const BlobPaths& blobs, const std::string& manifest,
                        grpc::ClientWriter<v1::BlobBatch>& writer) {
  v1::BlobBatch batch;
  size_t bytes = 0;
  const auto flush = [&] {
    bytes = 0;
    return writer.Write(std::exchange(batch, {})) ? absl::OkStatus() : absl::CancelledError();
  };
  for (const auto& [hash, path] : blobs) {
    Sha256 hasher;
    const auto add = [&](absl::string_view data) {
      hasher.Add(data);
      batch.add_pieces()->set_data(data.data(), data.size());
      bytes += data.size() + 100;
      return bytes < kChunkBytes ? absl::OkStatus() : flush();
    };
    if (!path.empty()) RETURN_IF_ERROR(ReadChunks(path, add));
    for (size_t at = 0; path.empty() && at < manifest.size(); at += kChunkBytes) {
      RETURN_IF_ERROR(add(absl::string_view(manifest).substr(at, kChunkBytes)));
    }
    if (hasher.Finish() != hash) {
      return Invalid(
          path.native(),
          " changed while it was being sent; submit again, or list it in .benchlaneignore");
    }
    v1::BlobPiece& last = *batch.add_pieces();
    last.set_hash(hash);
    last.set_last(true);
  }
  RETURN_IF_ERROR(flush());
  writer.WritesDone();
  return absl::OkStatus();
}

absl::Status ShipSource(Session& session, const fs::path& folder,
                        const source::Snapshot& snapshot) {
  BlobPaths blobs = {{snapshot.source.manifest(), ""}};
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    if (entry.has_hash()) blobs.emplace(entry.hash(), folder / entry.path());
  }
  ASSIGN_OR_RETURN(const BlobPaths missing, MissingBlobs(session, blobs));
  if (missing.empty()) return absl::OkStatus();
  int64_t bytes = 0;
  for (const auto& [hash, path] : missing) bytes += FileSize(path);
  const auto files = std::ssize(missing) - (missing.contains(snapshot.source.manifest()) ? 1 : 0);
  if (files > 0) Say("sending ", Count(files, "new file"), " (", FormatBytes(bytes), ")");
  return session.Persist([&](Api& api, grpc::ClientContext& context, bool&) {
    v1::PutBlobsResponse response;
    const auto writer = api.PutBlobs(&context, &response);
    const absl::Status written = WriteBlobs(missing, snapshot.manifest_bytes, *writer);
    const bool our_fault = !written.ok() && !absl::IsCancelled(written);
    if (our_fault) context.TryCancel();
    const absl::Status ended = rpc::FromGrpc(writer->Finish());
    return our_fault ? Invalid(written.message()) : ended;
  });
}

}  // namespace

absl::StatusOr<std::pair<Session, v1::Job>> SubmitJob(const JobRequest& request) {
  v1::SubmitRequest submit;
  submit.set_protocol(kProtocol);
  v1::JobDefinition& definition = *submit.mutable_definition();
  ASSIGN_OR_RETURN(definition, ReadDefinition(request));
  ASSIGN_OR_RETURN(spec::JobOutline outline, CheckJob(definition));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  if (session.is_private() && request.file.empty()) {
    std::error_code error;
    definition.set_default_workdir(fs::current_path(error));
    if (error) return Invalid("the current folder: ", error.message());
    ASSIGN_OR_RETURN(outline, CheckJob(definition));
  }
  StartRequest(session, submit);

  fs::path folder;
  source::Snapshot snapshot;
  if (!outline.source.empty()) {
    ASSIGN_OR_RETURN(folder, SourceFolder(definition, outline));
    ASSIGN_OR_RETURN(snapshot, SnapshotWithoutSecrets(folder));
    *submit.mutable_source() = snapshot.source;
  }
  for (int tries = 1;; ++tries) {
    if (!folder.empty()) RETURN_IF_ERROR(ShipSource(session, folder, snapshot));
    absl::StatusOr<v1::Job> job = session.Call(&Api::Submit, submit);
    if (job.ok()) return std::pair(std::move(session), *std::move(job));
    // A prune may have taken files that no job named yet.
    if (!absl::IsFailedPrecondition(job.status()) || tries == 3) return job.status();
  }
}

absl::StatusOr<v1::Job> RetryJob(Session& session, int64_t job_id) {
  v1::RetryRequest request;
  StartRequest(session, request);
  request.set_job_id(job_id);
  return session.Call(&Api::Retry, request);
}

}  // namespace benchlane::client
