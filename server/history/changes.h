#pragma once

#include <string>

#include "db/database.h"
#include "db/history.h"

// history.proto says what each of these does. Those that write record an event.
namespace benchlane::server {

// Who acts, and when.
struct Actor {
  std::string user;
  int64_t now_ms = 0;
};

// Searches only the series that have moved on since they were last searched, and keeps what it
// finds.
absl::StatusOr<v1::ListChangesResponse> ListChanges(db::Database& database,
                                                    const v1::ListChangesRequest& request);

absl::StatusOr<v1::Change> Acknowledge(db::Connection& db, const Actor& actor,
                                       const v1::AcknowledgeRequest& request);

absl::StatusOr<v1::Series> Mute(db::Connection& db, const Actor& actor,
                                const v1::MuteRequest& request);

}  // namespace benchlane::server
