#pragma once

#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "benchlane/v1/user_service.pb.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Finds what is missing or damaged in a data folder, and whose it is. It changes no file.
class Inspector {
 public:
  explicit Inspector(const BlobStore& blobs) : blobs_(blobs) {}

  // First, for each blob. Reads it and returns whether it is sound. `alive` is called for each
  // piece, and an error from it ends the read.
  absl::StatusOr<bool> CheckBlob(const std::string& hash, const ByteSink& alive);

  // Then: checks the database, and what it refers to. No blob may be removed meanwhile.
  void CheckDatabase(db::Connection& db);
  // In place of that, where the database cannot be had.
  void BlameDatabase(const absl::Status& error);

  v1::Inspection Conclude();

 private:
  void CheckUses(db::Connection& db);
  void AddFault(const std::string& file, const std::string& text, const std::vector<int64_t>& jobs);
  // Notes a use of the blob, and returns whether it is sound. `what` is called if it is not.
  bool CheckUse(const std::string& hash, const std::vector<int64_t>& jobs,
                absl::FunctionRef<std::string()> what);

  const BlobStore& blobs_;
  std::set<std::string> damaged_;
  // Those that were read and have not been found in use, with their sizes.
  absl::flat_hash_map<std::string, int64_t> unclaimed_;
  std::set<int64_t> jobs_;
  v1::Inspection inspection_;
};

// Inspects a server's own folder while it works. `send` gets progress now and then, and at last the
// outcome.
absl::Status Verify(DataFolder& data,
                    absl::FunctionRef<absl::Status(const v1::VerifyProgress&)> send);

}  // namespace benchlane::server
