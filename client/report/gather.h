#pragma once

#include "client/link/session.h"
#include "client/report/trend.h"

namespace benchlane::client {

// The jobs of `query.name()` that are in the trend and ended since `query.since_ms()`, each with
// all of its points, and their failures and changes. NOT_FOUND if no job has that name.
absl::StatusOr<TrendRecords> GatherTrend(Session& session, v1::ListSeriesRequest query);

}  // namespace benchlane::client
