#include "client/link/shipping.h"

#include "absl/container/flat_hash_set.h"
#include "benchlane/v1/sources.grpc.pb.h"
#include "client/link/console.h"
#include "lib/base/hash.h"
#include "lib/base/protocol.h"
#include "lib/source/patch.h"

namespace benchlane::client {
namespace {

constexpr int64_t kSlowBytes = 32 << 20;
// A manifest smaller than this gains nothing from a patch.
constexpr size_t kPatchFromBytes = 16 << 10;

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

// Packs blobs into the messages of a stream. CANCELLED if that broke; its own status then says why.
class BlobWriter {
 public:
  explicit BlobWriter(grpc::ClientWriter<v1::BlobBatch>& stream) : stream_(stream) {}

  absl::Status Add(absl::string_view data) {
    batch_.add_pieces()->set_data(data.data(), data.size());
    bytes_ += data.size() + 100;
    return bytes_ < kChunkBytes ? absl::OkStatus() : Flush();
  }

  absl::Status EndBlob(const std::string& hash) {
    v1::BlobPiece& last = *batch_.add_pieces();
    last.set_hash(hash);
    last.set_last(true);
    bytes_ += 100;
    return bytes_ < kChunkBytes ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() {
    bytes_ = 0;
    return stream_.Write(std::exchange(batch_, {})) ? absl::OkStatus() : absl::CancelledError();
  }

 private:
  grpc::ClientWriter<v1::BlobBatch>& stream_;
  v1::BlobBatch batch_;
  size_t bytes_ = 0;
};

// What the files turn into is added to `missing`, so that this can be repeated on a new stream.
absl::Status WriteBlobs(source::Snapshot& snapshot, Hashes& missing, BlobWriter& writer) {
  const auto add = [&](absl::string_view data) { return writer.Add(data); };
  const std::string manifest_before = snapshot.source.manifest();
  Hashes sent;
  for (int i = 0; i < snapshot.manifest.entries_size(); ++i) {
    const v1::Manifest::Entry& entry = snapshot.manifest.entries(i);
    if (!missing.contains(entry.hash()) || sent.contains(entry.hash())) continue;
    ASSIGN_OR_RETURN(const bool there, source::ReadEntry(snapshot, i, add));
    if (!there) continue;
    missing.insert(entry.hash());
    sent.insert(entry.hash());
    RETURN_IF_ERROR(writer.EndBlob(entry.hash()));
  }
  source::Seal(snapshot);
  const std::string& hash = snapshot.source.manifest();
  if (hash != manifest_before) missing.insert(hash);
  if (missing.contains(hash)) {
    for (size_t at = 0; at < snapshot.manifest_bytes.size(); at += kChunkBytes) {
      RETURN_IF_ERROR(add(absl::string_view(snapshot.manifest_bytes).substr(at, kChunkBytes)));
    }
    RETURN_IF_ERROR(writer.EndBlob(hash));
  }
  return writer.Flush();
}

}  // namespace

absl::Status ShipSource(Session& session, source::Snapshot& snapshot, const std::string& base) {
  ASSIGN_OR_RETURN(Hashes missing, MissingHashes(session, snapshot, base));
  if (missing.empty()) return absl::OkStatus();
  int64_t files = 0, bytes = 0;
  Hashes uncounted = missing;
  for (const v1::Manifest::Entry& entry : snapshot.manifest.entries()) {
    if (uncounted.erase(entry.hash()) == 0) continue;
    ++files;
    bytes += entry.size();
  }
  const std::string load = absl::StrCat(Count(files, "new file"), " (", FormatBytes(bytes), ")");
  // Said afterwards where it is quick, since this very line may end up in one of the files.
  const bool slow = bytes > kSlowBytes;
  if (slow) Mention("sending ", load);
  absl::Status ours;
  RETURN_IF_ERROR(session.Persist([&](Api& api, grpc::ClientContext& context, bool&) {
    v1::PutBlobsResponse response;
    const auto stream = api.PutBlobs(&context, &response);
    BlobWriter writer(*stream);
    const absl::Status written = WriteBlobs(snapshot, missing, writer);
    if (written.ok()) stream->WritesDone();
    if (!absl::IsCancelled(written)) ours = written;
    if (!ours.ok()) context.TryCancel();
    const absl::Status ended = rpc::FromGrpc(stream->Finish());
    return ours.ok() ? ended : absl::OkStatus();
  }));
  if (ours.ok() && !slow && files > 0) Mention("sent ", load);
  return ours;
}

}  // namespace benchlane::client
