#pragma once

#include "absl/functional/function_ref.h"
#include "benchlane/v1/user_service.pb.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Gives `send` the files of a data folder that holds the database as it is now and all that this
// refers to. The server goes on working meanwhile. Damaged blobs are left out; if anything is
// missing or damaged, a last piece names it, and the result is DATA_LOSS.
absl::Status Backup(DataFolder& data, absl::FunctionRef<absl::Status(const v1::BackupPiece&)> send);

}  // namespace benchlane::server
