#pragma once

#include <vector>

#include "benchlane/v1/history.pb.h"
#include "client/link/session.h"

namespace benchlane::client {

// Each series once, with all its points, in the order in which the series were started.
absl::StatusOr<std::vector<v1::Series>> FetchSeries(Session& session,
                                                    const v1::ListSeriesRequest& request);

// By series, and oldest first in each. Acknowledged and muted ones are among them.
absl::StatusOr<std::vector<v1::Change>> FetchChanges(Session& session,
                                                     const v1::ListChangesRequest& request);

// NOT_FOUND unless some job has this name.
absl::Status CheckNameIsKnown(Session& session, const std::string& name);

}  // namespace benchlane::client
