#pragma once

#include <string>

#include "benchlane/v1/model.pb.h"
#include "lib/rpc/access.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// In PEM.
struct KeyPair {
  std::string key;
  std::string certificate;
};

// Reads server.key and server.crt in `folder`, and makes them if either is missing.
absl::StatusOr<KeyPair> LoadOrMakeKeyPair(const fs::path& folder);

// Makes sure that `file` in the data folder holds the advertised address and a token in force. A
// token that it already holds is kept; a missing or revoked one is replaced.
absl::Status EnsureAccessFile(DataFolder& data, const std::string& file, rpc::Access advertised,
                              v1::Token token);

}  // namespace benchlane::server
