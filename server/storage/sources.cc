#include "server/storage/sources.h"

#include "lib/base/protocol.h"
#include "lib/base/status.h"
#include "lib/base/text.h"
#include "lib/source/manifest.h"
#include "lib/source/patch.h"

namespace benchlane::server {
namespace {

// A look at each file of a large source would be most of the time of submitting it again. There,
// damage shows when an agent fetches the file, and the next submit mends it.
bool IsFileSound(const BlobStore& blobs, const v1::Manifest& manifest, const std::string& hash) {
  return manifest.entries_size() <= 2000 ? blobs.IsSound(hash) : blobs.WasSound(hash);
}

}  // namespace

absl::StatusOr<v1::Manifest> ReadManifest(const BlobStore& blobs, const std::string& hash) {
  ASSIGN_OR_RETURN(const std::string bytes, blobs.ReadWhole(hash, kMaxManifestBytes));
  return source::ParseManifest(bytes);
}

absl::Status CheckSourceIsStored(const BlobStore& blobs, const std::string& manifest_hash) {
  constexpr char kUnusable[] =
      " is not on the server, or is damaged there; submitting the job's file sends it again";
  if (!blobs.IsSound(manifest_hash)) return Precondition("the source's manifest", kUnusable);
  ASSIGN_OR_RETURN(const v1::Manifest manifest, ReadManifest(blobs, manifest_hash));
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    if (entry.has_hash() && !IsFileSound(blobs, manifest, entry.hash())) {
      return Precondition("the source's file ", Quoted(entry.path()), kUnusable);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::PatchManifestResponse> PatchManifest(DataFolder& data,
                                                        const v1::PatchManifestRequest& request,
                                                        int64_t now) {
  const auto keep_blobs = data.blobs().claims().Hold();
  const absl::StatusOr<std::string> base =
      data.blobs().ReadWhole(request.base(), kMaxManifestBytes);
  if (absl::IsDataLoss(base.status())) return NotFound("the server's copy of the base is damaged");
  RETURN_IF_ERROR(base.status());
  ASSIGN_OR_RETURN(const std::string bytes,
                   source::ApplyPatch(*base, request.patch(), kMaxManifestBytes));
  ASSIGN_OR_RETURN(const v1::Manifest manifest, source::ParseManifest(bytes));
  if (!data.blobs().IsSound(request.hash())) {
    RETURN_IF_ERROR(data.CheckRoom());
    BlobStore::Drafts drafts(1);
    ASSIGN_OR_RETURN(drafts[0], data.blobs().Begin());
    RETURN_IF_ERROR(drafts[0]->Add(bytes));
    RETURN_IF_ERROR(Annotate(drafts[0]->Close(request.hash()), "the patched manifest"));
    RETURN_IF_ERROR(data.StoreUploads(drafts, now));
  }
  v1::PatchManifestResponse response;
  for (const v1::Manifest::Entry& entry : manifest.entries()) {
    if (entry.has_hash() && !IsFileSound(data.blobs(), manifest, entry.hash()))
      response.add_missing(entry.hash());
  }
  return response;
}

absl::Status BlobUpload::Add(const v1::BlobBatch& batch) {
  RETURN_IF_ERROR(data_.CheckRoom());
  for (const v1::BlobPiece& piece : batch.pieces()) {
    bytes_ += std::ssize(piece.data());
    if (bytes_ > kMaxSourceBytes + kMaxManifestBytes) {
      return Invalid("the upload is over the limit of ", FormatBytes(kMaxSourceBytes));
    }
    if (open_ == nullptr) {
      ASSIGN_OR_RETURN(open_, data_.blobs().Begin());
    }
    RETURN_IF_ERROR(open_->Add(piece.data()));
    if (!piece.last()) continue;
    RETURN_IF_ERROR(Annotate(open_->Close(piece.hash()), "blob " + Quoted(piece.hash())));
    closed_.push_back(std::move(open_));
    // In steps, so that a broken upload need not start over.
    if (closed_.size() == 5000) RETURN_IF_ERROR(Finish());
  }
  return absl::OkStatus();
}

absl::Status BlobUpload::Finish() {
  const auto keep_blobs = data_.blobs().claims().Hold();
  RETURN_IF_ERROR(data_.StoreUploads(std::exchange(closed_, {}), now_));
  return open_ == nullptr ? absl::OkStatus() : Invalid("the last blob has no last piece");
}

}  // namespace benchlane::server
