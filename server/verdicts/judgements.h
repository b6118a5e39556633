#pragma once

#include "benchlane/v1/verdict.pb.h"
#include "db/database.h"

// The calls of verdict.proto: they read what lib/verdict then judges.
namespace benchlane::server {

absl::StatusOr<v1::Judgement> JudgeStored(db::Database& database,
                                          const v1::GetVerdictRequest& request);
absl::StatusOr<v1::Judgement> JudgeStored(db::Database& database,
                                          const v1::GetParityRequest& request);

}  // namespace benchlane::server
