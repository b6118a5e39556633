#include "client/link/shipping.h"

#include <sys/stat.h>

#include <map>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "benchlane/v1/sources.grpc.pb.h"
#include "client/link/console.h"
#include "client/link/home.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/source/patch.h"

namespace benchlane::client {
namespace {

constexpr int64_t kSlowBytes = 32 << 20;
// A manifest smaller than this gains nothing from a patch.
constexpr size_t kPatchFromBytes = 16 << 10;

// The device and inode of each file that our own output goes to, as with `run job.yaml > run.log`.
std::set<std::pair<dev_t, ino_t>> OwnOutputFiles() {
  std::set<std::pair<dev_t, ino_t>> files;
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (struct stat info = {}; fstat(fd, &info) == 0 && S_ISREG(info.st_mode))
      files.emplace(info.st_dev, info.st_ino);
  }
  return files;
}

// Each blob's file, by hash. The manifest has an empty path.
using BlobPaths = std::map<std::string, fs::path>;

using Hashes = absl::flat_hash_set<std::string>;

absl::StatusOr<Hashes> MissingByList(Session& session, const source::Snapshot& snapshot) {
  std::vector<v1::BlobList> lists(1);
  lists[0].add_hashes(snapshot.source.manifest());
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    if (lists.back().hashes_size() == kHashesPerCall) lists.emplace_back();
    if (entry.has_hash()) lists.back().add_hashes(entry.hash());
  }
  Hashes missing;
  for (const v1::BlobList& asked : lists) {
    ASSIGN_OR_RETURN(const v1::BlobList answer, session.Call(&Api::FindMissingBlobs, asked));
    missing.insert(answer.hashes().begin(), answer.hashes().end());
  }
  return missing;
}

absl::StatusOr<Hashes> MissingHashes(Session& session, const source::Snapshot& snapshot,
                                     const std::string& base) {
  if (base.size() < kPatchFromBytes) return MissingByList(session, snapshot);
  v1::PatchManifestRequest request;
  request.set_base(Sha256Hex(base));
  request.set_hash(snapshot.source.manifest());
  request.set_patch(source::MakePatch(base, snapshot.manifest_bytes));
  if (request.patch().size() > kChunkBytes) return MissingByList(session, snapshot);
  const absl::StatusOr<v1::PatchManifestResponse> answer =
      session.Call(&v1::SourceService::Stub::PatchManifest, request);
  if (absl::IsNotFound(answer.status())) return MissingByList(session, snapshot);
  RETURN_IF_ERROR(answer.status());
  return Hashes(answer->missing().begin(), answer->missing().end());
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
      return absl::AbortedError(path.native() +
                                " keeps changing while it is sent; list it in .benchlaneignore");
    }
    v1::BlobPiece& last = *batch.add_pieces();
    last.set_hash(hash);
    last.set_last(true);
  }
  RETURN_IF_ERROR(flush());
  writer.WritesDone();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<source::Snapshot> SnapshotWithoutSecrets(
    const fs::path& folder, const std::function<bool(const fs::path&)>& leave_out,
    const disk::SnapshotMemo& earlier) {
  const Home home = FindHome().value_or(Home());
  const auto outputs = OwnOutputFiles();
  const auto stays = [&](const std::string& path) {
    if (path == home.local.native() || path == home.memos.native()) return true;
    if (leave_out && leave_out(path)) return true;
    if (struct stat info = {}; !outputs.empty() && lstat(path.c_str(), &info) == 0 &&
                               outputs.contains({info.st_dev, info.st_ino})) {
      return true;
    }
    if (!absl::EndsWith(path, ".access") || !rpc::ReadAccess(path).ok()) return false;
    Say("left ", fs::path(path).lexically_relative(folder).native(),
        " out of the source: it holds a token");
    return true;
  };
  return source::TakeSnapshot(folder, stays, earlier);
}

absl::Status ShipSource(Session& session, const fs::path& folder, const source::Snapshot& snapshot,
                        const std::string& base) {
  ASSIGN_OR_RETURN(const Hashes hashes, MissingHashes(session, snapshot, base));
  BlobPaths missing;
  if (hashes.contains(snapshot.source.manifest())) missing.emplace(snapshot.source.manifest(), "");
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    if (hashes.contains(entry.hash())) missing.emplace(entry.hash(), folder / entry.path());
  }
  if (missing.empty()) return absl::OkStatus();
  int64_t bytes = 0;
  for (const auto& [hash, path] : missing) bytes += FileSize(path);
  const auto files = std::ssize(missing) - (missing.contains(snapshot.source.manifest()) ? 1 : 0);
  const std::string load = absl::StrCat(Count(files, "new file"), " (", FormatBytes(bytes), ")");
  // Said afterwards where it is quick, since this very line may end up in one of the files.
  const bool slow = bytes > kSlowBytes;
  if (slow) Say("sending ", load);
  absl::Status ours;
  RETURN_IF_ERROR(session.Persist([&](Api& api, grpc::ClientContext& context, bool&) {
    v1::PutBlobsResponse response;
    const auto writer = api.PutBlobs(&context, &response);
    const absl::Status written = WriteBlobs(missing, snapshot.manifest_bytes, *writer);
    if (!absl::IsCancelled(written)) ours = written;
    if (!ours.ok()) context.TryCancel();
    const absl::Status ended = rpc::FromGrpc(writer->Finish());
    return ours.ok() ? ended : absl::OkStatus();
  }));
  if (ours.ok() && !slow && files > 0) Say("sent ", load);
  return ours;
}

}  // namespace benchlane::client
