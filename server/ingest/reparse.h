#pragma once

#include "benchlane/v1/user_service.pb.h"
#include "server/ingest/uploads.h"
#include "server/storage/data_folder.h"

namespace benchlane::server {

// One page of UserService.Reparse. A case's rules, metrics and points change together or not at
// all. No state of a run, case or job changes.
absl::StatusOr<v1::ReparseResponse> Reparse(DataFolder& data, Uploads& uploads,
                                            const v1::Token& caller,
                                            const v1::ReparseRequest& request, int64_t now);

}  // namespace benchlane::server
