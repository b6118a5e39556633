#pragma once

#include "absl/status/statusor.h"
#include "benchlane/v1/user_service.pb.h"
#include "db/sqlite.h"

// Tags, notes and exclusions. Each runs in the caller's transaction, and records its event.
namespace benchlane::server {

// With its tags and notes.
absl::StatusOr<v1::Job> FindJob(db::Connection& db, const v1::Token& caller,
                                const v1::GetJobRequest& request);

absl::StatusOr<v1::Job> AnnotateJob(db::Connection& db, const v1::Token& caller,
                                    const v1::AnnotateRequest& request, int64_t now);

absl::StatusOr<v1::ExcludeResponse> Exclude(db::Connection& db, const v1::Token& caller,
                                            const v1::ExcludeRequest& request, int64_t now);

// Refuses a person's text that is too long, or that holds a credential.
absl::Status CheckNote(const std::string& text);

}  // namespace benchlane::server
