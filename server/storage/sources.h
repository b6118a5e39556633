#pragma once

#include <memory>
#include <string>

#include "benchlane/v1/sources.pb.h"
#include "benchlane/v1/spec.pb.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

absl::StatusOr<v1::Manifest> ReadManifest(const BlobStore& blobs, const std::string& hash);

// OK if the manifest is sound and every file of it is too; FAILED_PRECONDITION if one is not.
// The caller has a hold on the blobs' claims.
absl::Status CheckSourceIsStored(const BlobStore& blobs, const std::string& manifest_hash);

absl::StatusOr<v1::PatchManifestResponse> PatchManifest(DataFolder& data,
                                                        const v1::PatchManifestRequest& request,
                                                        int64_t now);

// Stores the blobs of one PutBlobs call.
class BlobUpload {
 public:
  BlobUpload(DataFolder& data, int64_t now) : data_(data), now_(now) {}
  absl::Status Add(const v1::BlobBatch& batch);
  absl::Status Finish();

 private:
  DataFolder& data_;
  const int64_t now_;
  std::unique_ptr<BlobDraft> open_;
  BlobStore::Drafts closed_;
  int64_t bytes_ = 0;
};

}  // namespace benchlane::server
