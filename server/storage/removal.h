#pragma once

#include "benchlane/v1/user_service.pb.h"
#include "server/storage/data_folder.h"

// The two ways in which what a job stored is removed. After either, agents must be woken.
namespace benchlane::server {

// Frees the logs, artifacts and sources of jobs that finished by `finished_by` and have no tag, and
// uploads of before then that no job came to use. Results, metrics and specs stay. `unknown`, which
// only a person may ask for, counts each blob that was written by then as such an upload.
absl::StatusOr<v1::PruneResponse> Prune(DataFolder& data, int64_t finished_by, bool dry_run,
                                        bool unknown = false);

// Removes a finished job with all that only it used, and records that.
absl::StatusOr<v1::DeleteResponse> DeleteJob(DataFolder& data, const v1::Token& caller,
                                             int64_t job_id, int64_t now);

}  // namespace benchlane::server
