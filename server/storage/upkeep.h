#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "benchlane/v1/user_service.pb.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// Frees the logs, artifacts and sources of jobs that finished by `finished_by`, and whatever else
// no job refers to. Results, metrics and specs stay.
absl::StatusOr<v1::PruneResponse> Prune(DataFolder& data, int64_t finished_by, bool dry_run);

// Gives `send` the files of a data folder that holds the database as it is now and all that this
// refers to. The server goes on working meanwhile.
absl::Status Backup(DataFolder& data, absl::FunctionRef<absl::Status(const v1::BackupPiece&)> send);

}  // namespace benchlane::server
