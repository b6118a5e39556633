#pragma once

#include <string>

#include "db/history.h"
#include "server/history/change_cache.h"

// history.proto says what each of these does. Those that write record an event.
namespace benchlane::server {

// Who acts, and when.
struct Actor {
  std::string user;
  int64_t now_ms = 0;
};

absl::StatusOr<v1::ListChangesResponse> ListChanges(db::Connection& db, ChangeCache& cache,
                                                    const v1::ListChangesRequest& request);

absl::StatusOr<v1::Change> Acknowledge(db::Connection& db, const Actor& actor,
                                       const v1::AcknowledgeRequest& request);

absl::StatusOr<v1::Series> Mute(db::Connection& db, const Actor& actor,
                                const v1::MuteRequest& request);

}  // namespace benchlane::server
