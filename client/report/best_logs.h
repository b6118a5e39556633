#pragma once

#include <string>

#include "client/link/session.h"
#include "client/report/trend.h"

namespace benchlane::client {

// For each case and variant, saves under `out`/logs the logs of the best run of its latest night
// and of its best night, and notes them in the line of the metric that it is judged by.
absl::Status SaveBestLogs(Session& session, const fs::path& out, Trend& trend);

// A short part of a file's name that means nothing to a shell, a URL or a file system.
std::string SafeName(const std::string& text);

}  // namespace benchlane::client
